package dev.skerry.features.documents;

import dev.skerry.engine.Notice;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Decoder;
import org.jspecify.annotations.Nullable;

/**
 * What a write announces: that a document changed or, with no id, that its collection was emptied.
 */
public record DocumentChange(Scope scope, Bytes collection, @Nullable Bytes id) {
  static void announce(Txn txn, Documents.Address address) {
    txn.announce(
        new Notice(
            Head.SPACE.id(), txn.scope(), Bytes.of(Documents.Address.CODEC.encode(address))));
  }

  static void announceCleared(Txn txn, Bytes collection) {
    txn.announce(new Notice(Shelf.SPACE.id(), txn.scope(), collection.copy()));
  }

  /** Null if the notice is about something else. */
  public static @Nullable DocumentChange of(Notice notice) {
    if (notice.spaceId() == Head.SPACE.id()) {
      var address = Documents.Address.CODEC.read(new Decoder(notice.subject()));
      return new DocumentChange(notice.scope(), address.collection(), address.id());
    }
    return notice.spaceId() == Shelf.SPACE.id()
        ? new DocumentChange(notice.scope(), notice.subject(), null)
        : null;
  }
}
