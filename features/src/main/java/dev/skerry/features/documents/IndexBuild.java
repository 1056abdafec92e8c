package dev.skerry.features.documents;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.generations.Purge;
import dev.skerry.features.json.FieldPath;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Covers a collection's existing documents in short steps, while writes keep the index current. */
record IndexBuild(Bytes collection, Bytes name) {
  private static final int DOCUMENTS_PER_STEP = 250;

  static final Timer<IndexBuild> TIMER =
      new Timer<>(
          20,
          new Codec<>(
              (out, build) -> out.sized(build.collection).raw(build.name),
              in -> new IndexBuild(in.sized(), in.rest())),
          (txn, build) -> build.proceed(txn));

  /** A repeat of the request that started a build joins it. */
  void define(Txn txn, List<FieldPath> fields, boolean unique, Bytes request) {
    var shelf = Shelf.of(txn, collection).created(txn);
    var existing = shelf.index(name);
    if (existing.isEmpty()) {
      shelf
          .withIndex(
              name, new Index(name, Owned.newOwner(txn), fields, unique, Bytes.EMPTY, request))
          .save(txn);
    } else if (request.isEmpty()
        || !existing.get().buildRequest().equals(request)
        || !existing.get().isOn(fields, unique)) {
      throw new Failure(Failure.Code.CONFLICT, "the collection already has an index " + name);
    }
  }

  /**
   * Takes one step, and arranges for the next. A unique index that meets a duplicate is dropped.
   */
  void proceed(Txn txn) {
    try {
      if (!cover(txn, DOCUMENTS_PER_STEP)) {
        txn.schedule(TIMER, this, txn.now() + 1);
      }
    } catch (Failure failure) {
      if (failure.code() != Failure.Code.DUPLICATE) {
        throw failure;
      }
      drop(txn);
    }
  }

  /** Returns whether nothing is left to cover. */
  boolean cover(Txn txn, long documents) {
    var shelf = Shelf.of(txn, collection);
    var index = shelf.index(name).orElse(null);
    if (index == null || index.buildFrom() == null) {
      return true;
    }
    var left = new AtomicLong(documents);
    var next = new AtomicReference<@Nullable Bytes>();
    shelf.scan(
        txn,
        index.buildFrom(),
        document -> {
          if (left.getAndDecrement() == 0) {
            next.set(document.id());
          } else if (document.isLive(txn.now())) {
            index.add(txn, shelf, index.tupleOf(document), document.id());
          }
          return next.get() == null;
        });
    shelf.withIndex(name, index.builtUpTo(next.get())).save(txn);
    return next.get() == null;
  }

  boolean isFinished(Rows rows, List<FieldPath> fields, boolean unique) {
    return Shelf.of(rows, collection)
        .index(name)
        .filter(index -> index.isOn(fields, unique))
        .orElseThrow(
            () ->
                new Failure(
                    Failure.Code.CONFLICT,
                    "the index was not built: documents share its unique values, or it was"
                        + " dropped"))
        .isReady();
  }

  boolean drop(Txn txn) {
    var shelf = Shelf.of(txn, collection);
    var index = shelf.index(name);
    if (index.isPresent()) {
      shelf.withIndex(name, null).save(txn);
      Purge.start(txn, Documents.PURGE, index.get().number());
    }
    return index.isPresent();
  }
}
