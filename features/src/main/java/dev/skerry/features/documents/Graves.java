package dev.skerry.features.documents;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.scopes.ScopeLimits;

/**
 * The last revisions of deleted ids, so that none is given out twice. After the event retention,
 * each is folded into its collection's floor.
 */
final class Graves {
  record Grave(long revision, long foldAt) {}

  static final KeySpace<Owned, Grave> SPACE =
      new KeySpace<>(
          29,
          KeySpace.Kind.METERED,
          Owned.CODEC,
          new Codec<>(
              (out, grave) -> out.unsigned(grave.revision).unsigned(grave.foldAt),
              in -> new Grave(in.unsigned(), in.unsigned())));

  static final Timer<Documents.Address> FOLD =
      new Timer<>(18, Documents.Address.CODEC, Graves::fold);

  private Graves() {}

  static void bury(Txn txn, Shelf shelf, Bytes id, long revision) {
    long foldAt = txn.now() + ScopeLimits.of(txn).eventRetentionMillis();
    txn.put(SPACE, new Owned(shelf.generation(), id), new Grave(revision, foldAt));
    txn.schedule(FOLD, new Documents.Address(shelf.name(), id), foldAt);
  }

  /** For an id that is being created, whose grave then goes. */
  static long lastRevision(Txn txn, Shelf shelf, Bytes id) {
    var key = new Owned(shelf.generation(), id);
    var grave = txn.get(SPACE, key);
    if (grave.isEmpty()) {
      return shelf.floor();
    }
    txn.delete(SPACE, key);
    txn.cancel(FOLD, new Documents.Address(shelf.name(), id), grave.get().foldAt);
    return grave.get().revision;
  }

  private static void fold(Txn txn, Documents.Address address) {
    var shelf = Shelf.of(txn, address.collection());
    var key = new Owned(shelf.generation(), address.id());
    txn.get(SPACE, key)
        .filter(grave -> grave.foldAt <= txn.now())
        .ifPresent(
            grave -> {
              txn.delete(SPACE, key);
              new Shelf(
                      shelf.name(),
                      shelf.generation(),
                      Math.max(shelf.floor(), grave.revision),
                      shelf.indexes())
                  .save(txn);
            });
  }
}
