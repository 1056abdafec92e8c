package dev.skerry.engine.store;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Scope;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;

/** What a store is, written once when it is created. */
record Identity(long formatVersion, long shardIndex, long shardCount) {
  static final Identity CURRENT = new Identity(1, 0, 1);

  // The key of this row, and the version at its start, must stay as they are in every format.
  static final KeySpace<Codec.Only, Identity> SPACE =
      new KeySpace<>(
          0,
          KeySpace.Kind.SHARED,
          Codec.ONLY,
          new Codec<>(
              (out, identity) ->
                  out.unsigned(identity.formatVersion)
                      .unsigned(identity.shardIndex)
                      .unsigned(identity.shardCount),
              Identity::read));

  static final byte[] KEY = SPACE.encodeKey(Scope.SHARD, Codec.Only.ROW);

  private static Identity read(Decoder in) {
    long version = in.unsigned();
    if (version > CURRENT.formatVersion) {
      throw new StoreException(
          "the data has format %d, and this Skerry reads up to format %d; use a newer Skerry"
              .formatted(version, CURRENT.formatVersion));
    }
    return new Identity(version, in.unsigned(), in.unsigned());
  }
}
