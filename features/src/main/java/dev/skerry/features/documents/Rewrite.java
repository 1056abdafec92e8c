package dev.skerry.features.documents;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.scopes.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One change to a document, with all that follows from it: revision, indexes, deadline, event. */
record Rewrite(Txn txn, Shelf shelf, Documents.Edit edit, @Nullable Document old) {
  /** Room for the largest message with its fragments' keys. Whatever is stored must be readable. */
  private static final long MAX_DOCUMENT_BYTES = 72 << 20;

  <R> Documents.Edited<R> apply(Function<Draft, R> change) {
    var id = edit.address().id();
    var key = new Owned(shelf.generation(), id);
    var before = old == null ? null : old.head;
    // The old tuples are read first, since the change rewrites the fragments that they come from.
    var tuples = new ArrayList<@Nullable Bytes>();
    for (var index : shelf.indexes()) {
      tuples.add(old != null && mayChange(index) ? index.tupleOf(old) : null);
    }
    var editor = new FragmentEditor(txn, key, before == null ? 0 : before.lastFragment());
    var draft =
        new Draft(
            editor, before == null ? null : before.root(), edit.style() == Documents.Style.PATH);
    long chargedBefore = txn.charged();
    R result = change.apply(draft);
    long fragmentBytes =
        (before == null ? 0 : before.fragmentBytes()) + txn.charged() - chargedBefore;
    if (before == null && draft.root == null) {
      return new Documents.Edited<>(result, 0, null);
    }

    long revision = 1 + (before == null ? Graves.lastRevision(txn, shelf, id) : before.revision());
    var after =
        draft.root == null
            ? null
            : new Head(revision, deadline(), editor.lastNumber, fragmentBytes, draft.root);
    if (after != null
        && after.bytes() > MAX_DOCUMENT_BYTES
        && (before == null || after.bytes() > before.bytes())) {
      throw new Failure(Failure.Code.TOO_LARGE, "document too large");
    }
    var document = after == null ? null : new Document(txn, key, after);
    if (after == null) {
      txn.delete(Head.SPACE, key);
      Graves.bury(txn, shelf, id, revision);
    } else {
      txn.put(Head.SPACE, key, after);
    }
    updateIndexes(tuples, document);
    moveDeadline(before == null ? 0 : before.expiresAt(), after == null ? 0 : after.expiresAt());
    Tally.record(txn, shelf, before, after, revision);
    log(revision, document);
    DocumentChange.announce(txn, edit.address());
    return new Documents.Edited<>(result, revision, document);
  }

  private boolean mayChange(Index index) {
    return index.overlaps(edit.paths());
  }

  private long deadline() {
    var ttl = edit.ttlMillis();
    if (ttl == null) {
      return old == null ? 0 : old.head.expiresAt();
    }
    return ttl == 0 ? 0 : txn.now() + ttl;
  }

  private void updateIndexes(List<@Nullable Bytes> oldTuples, @Nullable Document document) {
    var id = edit.address().id();
    for (int at = 0; at < oldTuples.size(); at++) {
      var index = shelf.indexes().get(at);
      if (old != null && document != null && !mayChange(index)) {
        continue;
      }
      var before = oldTuples.get(at);
      if (before == null && old != null) {
        // A document that went with its last member had none of this index's fields.
        before =
            index.tupleOf(
                new Document(txn, new Owned(0, id), new Head(0, 0, 0, 0, JsonText.EMPTY_OBJECT)));
      }
      var after = document == null ? null : index.tupleOf(document);
      if (before != null && !before.equals(after)) {
        index.remove(txn, before, id);
      }
      if (after != null && !after.equals(before)) {
        index.add(txn, shelf, after, id);
      }
    }
  }

  private void moveDeadline(long from, long to) {
    if (from != to && from != 0) {
      txn.cancel(Documents.EXPIRE, edit.address(), from);
    }
    if (from != to && to != 0) {
      txn.schedule(Documents.EXPIRE, edit.address(), to);
    }
  }

  private void log(long revision, @Nullable Document document) {
    var data = JsonBuilder.object().put("id", edit.address().id()).put("revision", revision);
    String kind;
    if (document == null) {
      kind = "document.delete";
    } else if (edit.style() == Documents.Style.PUT) {
      kind = "document.put";
      data.put("value", document.value());
    } else {
      kind = "document.patch";
      data.name("paths").open('[');
      for (var path : edit.paths()) {
        path.names().forEach(data.open('[')::string);
        data.close(']');
      }
      data.close(']');
    }
    new Event(kind, edit.address().resource(), data.build()).append(txn);
  }
}
