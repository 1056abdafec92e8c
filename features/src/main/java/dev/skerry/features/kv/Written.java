package dev.skerry.features.kv;

import dev.skerry.engine.WriteId;
import dev.skerry.engine.codec.Codec;

/** The result of a write. The version is that of its last operation. */
public record Written(WriteId id, long revision, long version) {
  static final Codec<Written> CODEC =
      new Codec<>(
          (out, written) ->
              out.unsigned(written.id.epoch())
                  .unsigned(written.id.sequence())
                  .unsigned(written.revision)
                  .unsigned(written.version),
          in ->
              new Written(new WriteId(in.unsigned(), in.unsigned()), in.unsigned(), in.unsigned()));
}
