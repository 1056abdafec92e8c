package dev.skerry.features.documents;

import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import org.jspecify.annotations.Nullable;

/**
 * A stored document. It reads its fragments as they are needed, so it lives only as its rows do.
 */
public final class Document {
  final Head head;
  private final Bytes id;
  private final Fragments fragments;

  Document(Rows rows, Owned key, Head head) {
    this.head = head;
    id = key.key();
    fragments = new Fragments(rows, key, head.lastFragment());
  }

  public Bytes id() {
    return id;
  }

  public long revision() {
    return head.revision();
  }

  public JsonText value() {
    return fragments.expand(head.root(), head.bytes());
  }

  /** Null if nothing is there. Paths descend through objects only. */
  public @Nullable JsonText at(FieldPath path) {
    if (path.size() == 0) {
      return value();
    }
    var stored = fragments.find(head.root(), path);
    return stored == null ? null : fragments.expand(stored);
  }

  /** Whether something other than null is there, without reading it. */
  public boolean holdsValueAt(FieldPath path) {
    var stored = fragments.find(head.root(), path);
    return stored != null && !stored.is(JsonText.Type.NULL);
  }

  boolean isObject() {
    return head.root().is(JsonText.Type.OBJECT);
  }

  boolean isLive(long now) {
    return head.expiresAt() == 0 || now < head.expiresAt();
  }

  /** The command protocol's form. */
  JsonText describe(JsonText shown) {
    var document = new JsonBuilder(shown.length() + id.length() + 96).open('{');
    document.put("id", id).put("revision", head.revision()).put("value", shown);
    return (head.expiresAt() == 0 ? document : document.put("expires_at_ms", head.expiresAt()))
        .build();
  }
}
