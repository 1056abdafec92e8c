package dev.skerry.features.documents;

import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Changes one place in a stored document, and writes only the rows whose text that changes. */
final class FragmentEditor extends Fragments {
  /** A container longer than this is split, into runs of half the size. */
  static final int ROW_BYTES = 4096;

  /** From the stored form of a value, or null for none, to what takes its place. */
  interface Change {
    @Nullable JsonText apply(@Nullable JsonText stored);
  }

  private final Txn txn;

  FragmentEditor(Txn txn, Owned document, long lastNumber) {
    super(txn, document, lastNumber);
    this.txn = txn;
  }

  /**
   * Missing objects on the way are made. A non-object on the way is replaced by one, unless {@code
   * inTheWay}, which is told how many names are left, throws.
   */
  @Nullable JsonText change(
      @Nullable JsonText stored, List<Bytes> path, IntConsumer inTheWay, Change change) {
    if (path.isEmpty()) {
      return change.apply(stored);
    }
    var object = stored == null ? JsonText.EMPTY_OBJECT : stored;
    if (!object.is(JsonText.Type.OBJECT)) {
      inTheWay.accept(path.size());
      discard(object);
      object = JsonText.EMPTY_OBJECT;
    }
    var name = path.getFirst();
    Change inner = member -> change(member, path.subList(1, path.size()), inTheWay, change);
    return fit(inLeaf(object, name, leaf -> withMember(leaf, name, inner)));
  }

  JsonText append(JsonText array, JsonText element) {
    return fit(
        inLeaf(
            array,
            null,
            leaf -> splice(leaf, leaf.length() - 1, leaf.length() - 1, store(element).bytes())));
  }

  /** The stored form of a value, with its fragments written. */
  JsonText store(JsonText value) {
    if (value.length() <= ROW_BYTES || !value.isContainer()) {
      return value;
    }
    var out = new Encoder(ROW_BYTES).raw(value.bytes().slice(0, 1));
    for (var entries = value.entries(); entries.next(); ) {
      (out.length() == 1 ? out : out.octet(','))
          .raw(entries.label())
          .raw(store(entries.value()).bytes());
    }
    return fit(closed(out, value));
  }

  /** Deletes the fragments of a stored value. */
  void discard(@Nullable JsonText stored) {
    if (stored != null) {
      forEachFragment(
          stored,
          fragment -> {
            var content = load(fragment);
            txn.delete(SPACE, keyOf(fragment));
            discard(content);
          });
    }
  }

  /** Edits the run of entries that the name belongs in, or with no name the last run. */
  private JsonText inLeaf(JsonText container, @Nullable Bytes name, UnaryOperator<JsonText> edit) {
    if (!isDirectory(container)) {
      return edit.apply(container);
    }
    var link = Link.to(container, name);
    var before = load(link.fragment());
    var after = inLeaf(before, name, edit);
    if (after.equals(before)) {
      return container;
    }
    if (after.length() > 2 && !needsSplit(after)) {
      txn.put(SPACE, keyOf(link.fragment()), after.bytes());
      return container;
    }
    txn.delete(SPACE, keyOf(link.fragment()));
    var links = storeRuns(after, link.start() == 2 ? null : link.label());
    var changed = splice(container, link.start(), link.end(), links);
    return changed.length() == 3
        ? closed(new Encoder().raw(container.bytes().slice(0, 1)), container)
        : changed;
  }

  private static JsonText withMember(JsonText object, Bytes name, Change change) {
    var members = object.entries();
    boolean found = members.seek(name);
    var value = change.apply(found ? members.value() : null);
    if (value == null) {
      return found ? splice(object, members.start(), members.end(), Bytes.EMPTY) : object;
    }
    var member =
        new JsonBuilder(name.length() + value.length() + 3).name(name).value(value).written();
    return splice(object, members.start(), found ? members.end() : members.start(), member);
  }

  /** Replaces the entries between two positions, none if they are equal, and mends the commas. */
  private static JsonText splice(JsonText container, int start, int end, Bytes entries) {
    var text = container.bytes();
    int first = isDirectory(container) ? 2 : 1;
    int close = text.length() - 1;
    var before = text.slice(first, start == first || start == close ? start : start - 1);
    var after = text.slice(end == close || end == start ? end : end + 1, close);
    var out = new Encoder(text.length() + entries.length() + 1).raw(text.slice(0, first));
    for (var part : List.of(before, entries, after)) {
      if (!part.isEmpty()) {
        (out.length() == first ? out : out.octet(',')).raw(part);
      }
    }
    return closed(out, container);
  }

  private JsonText fit(JsonText container) {
    var fitted = container;
    // A lone large entry moves out too, so that it is not rewritten with its neighbours above.
    while (fitted.length() > ROW_BYTES && (!isDirectory(fitted) || needsSplit(fitted))) {
      var out = new Encoder().raw(fitted.bytes().slice(0, 1)).octet(STAR);
      fitted = closed(out.raw(storeRuns(fitted, null)), fitted);
    }
    return fitted;
  }

  private static boolean needsSplit(JsonText container) {
    var entries = entriesOf(container);
    return container.length() > ROW_BYTES
        && entries.next()
        && entries.next()
        && (!isDirectory(container) || entries.next());
  }

  /** Stores the entries in new fragments, and returns a directory's entries for those. */
  private Bytes storeRuns(JsonText container, @Nullable Bytes firstLabel) {
    var text = container.bytes();
    boolean directory = isDirectory(container);
    var links = new Encoder();
    var entries = entriesOf(container);
    for (boolean more = entries.next(); more; ) {
      var label = links.length() == 0 && firstLabel != null ? firstLabel : entries.label();
      int start = entries.start();
      int end;
      // A directory's runs hold two links at least, or splitting it might never end.
      int least = directory ? 2 : 1;
      do {
        end = entries.end();
        more = entries.next();
      } while (more && (--least > 0 || entries.end() - start <= ROW_BYTES / 2));
      var run =
          new Encoder(end - start + 3)
              .raw(text.slice(0, directory ? 2 : 1))
              .raw(text.slice(start, end));
      txn.put(SPACE, keyOf(++lastNumber), closed(run, container).bytes());
      (links.length() == 0 ? links : links.octet(','))
          .raw(label)
          .raw(Bytes.utf8(Long.toString(lastNumber)));
    }
    return links.toBytes();
  }

  private static JsonText closed(Encoder opened, JsonText like) {
    return new JsonText(opened.octet(like.is(JsonText.Type.OBJECT) ? '}' : ']').toBytes());
  }
}
