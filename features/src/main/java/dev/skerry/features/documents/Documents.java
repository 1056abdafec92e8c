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
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.scopes.Event;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The one way in which a document is read or written, whichever door asks. */
public final class Documents {
  /** Where a document is. */
  public record Address(Bytes collection, Bytes id) {
    static final Codec<Address> CODEC =
        new Codec<>(
            (out, address) -> out.sized(address.collection).raw(address.id),
            in -> new Address(in.sized(), in.rest()));

    Bytes resource() {
      return Bytes.utf8(collection.hex() + "/" + id.hex() + "/");
    }
  }

  /** How a change is made and logged. */
  public enum Style {
    /** Replaces the whole value, which its event carries. */
    PUT,
    PATCH,
    /** As a patch, but a non-object above the parent of a write gives way. */
    PATH
  }

  /**
   * A change to one document.
   *
   * @param paths every place that it may touch
   * @param ttlMillis 0 clears the deadline, and null keeps it
   * @param expectedRevision 0 demands that there be no document; null demands nothing
   */
  public record Edit(
      Address address,
      Style style,
      List<FieldPath> paths,
      @Nullable Long ttlMillis,
      @Nullable Long expectedRevision) {}

  /** What a change gave, the revision that it made, and the document if there is one now. */
  public record Edited<R>(R result, long revision, @Nullable Document document) {}

  static final Timer<Address> EXPIRE = new Timer<>(17, Address.CODEC, Documents::sweep);

  static final Timer<Purge> PURGE =
      Purge.timer(19, List.of(Head.SPACE, Fragments.SPACE, Graves.SPACE, Index.ENTRIES));

  /** The timers that documents set. */
  public static final List<Timer<?>> TIMERS = List.of(EXPIRE, Graves.FOLD, PURGE, IndexBuild.TIMER);

  private Documents() {}

  public static Optional<Document> find(Rows rows, Address address) {
    return Shelf.of(rows, address.collection).find(rows, address.id);
  }

  /** Offers the live documents from an id on, until one is declined. */
  public static void scan(Rows rows, Address first, Predicate<Document> reader) {
    Shelf.of(rows, first.collection)
        .scan(rows, first.id, document -> !document.isLive(rows.now()) || reader.test(document));
  }

  public static <R> Edited<R> edit(Txn txn, Edit edit, Function<Draft, R> change) {
    var shelf = Shelf.of(txn, edit.address.collection);
    var old = shelf.stored(txn, edit.address.id).orElse(null);
    if (old != null && !old.isLive(txn.now())) {
      sweep(txn, edit.address);
      old = null;
    }
    long found = old == null ? 0 : old.revision();
    if (edit.expectedRevision != null && edit.expectedRevision != found) {
      throw new Failure(
          Failure.Code.CONFLICT,
          "expected revision %d, but %s"
              .formatted(
                  edit.expectedRevision, old == null ? "there is no document" : "found " + found));
    }
    return new Rewrite(txn, shelf.created(txn), edit, old).apply(change);
  }

  /** Moves the collection to a new generation, and leaves the old rows to be deleted bit by bit. */
  public static void clear(Txn txn, Bytes collection) {
    var old = Shelf.of(txn, collection);
    if (old.generation() != 0) {
      long floor = Math.max(old.floor(), Tally.of(txn, old).highestRevision());
      var indexes =
          old.indexes().stream().map(index -> index.renumbered(Owned.newOwner(txn))).toList();
      new Shelf(collection, Owned.newOwner(txn), floor, indexes).save(txn);
      txn.delete(Tally.SPACE, old.generation());
      Purge.start(txn, PURGE, old.generation());
      old.indexes().forEach(index -> Purge.start(txn, PURGE, index.number()));
    }
    DocumentChange.announceCleared(txn, collection);
    var resource = Bytes.utf8(collection.hex() + "/");
    new Event(
            "collection.cleared",
            resource,
            JsonBuilder.object().put("collection", collection).build())
        .append(txn);
  }

  private static void sweep(Txn txn, Address address) {
    var shelf = Shelf.of(txn, address.collection);
    shelf
        .stored(txn, address.id)
        .filter(document -> !document.isLive(txn.now()))
        .ifPresent(
            expired -> {
              var edit = new Edit(address, Style.PATCH, List.of(FieldPath.ROOT), 0L, null);
              new Rewrite(txn, shelf, edit, expired).apply(draft -> draft.delete(FieldPath.ROOT));
            });
  }
}
