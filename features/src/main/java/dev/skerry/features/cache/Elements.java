package dev.skerry.features.cache;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.JsonText;

/** The rows that hold JSON: by field in a hash, and by position in a set or a list. */
final class Elements {
  static final KeySpace<Owned, JsonText> SPACE =
      new KeySpace<>(
          49,
          KeySpace.Kind.METERED,
          Owned.CODEC,
          new Codec<>((out, value) -> out.raw(value.bytes()), in -> new JsonText(in.rest())));

  private Elements() {}

  /** Positions may be negative, and sort as numbers. */
  static Owned at(Entry collection, long position) {
    return collection.row(
        new Encoder(Long.BYTES).bigEndian(position ^ Long.MIN_VALUE, Long.BYTES).toBytes());
  }
}
