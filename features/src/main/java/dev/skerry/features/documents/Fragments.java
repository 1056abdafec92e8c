package dev.skerry.features.documents;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.Entries;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonText;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows that a large document is split into.
 *
 * <p>A container that outgrows a row is replaced by a <em>directory</em>, marked by a star: {@code
 * {*"a":1,"k":2}} or {@code [*1,2]}. Each number is a fragment, itself a container, that holds a
 * run of the entries; in an object, from that name on. A directory that outgrows a row is split in
 * the same way, so reaching any place takes a few lookups that the row cache can serve.
 */
class Fragments {
  static final KeySpace<Owned, Bytes> SPACE =
      new KeySpace<>(28, KeySpace.Kind.METERED, Owned.CODEC, Codec.RAW);

  static final byte STAR = '*';

  private final Rows rows;
  private final Owned document;
  long lastNumber;

  Fragments(Rows rows, Owned document, long lastNumber) {
    this.rows = rows;
    this.document = document;
    this.lastNumber = lastNumber;
  }

  static boolean isDirectory(JsonText stored) {
    return stored.isContainer() && stored.bytes().array()[stored.bytes().offset() + 1] == STAR;
  }

  static Entries entriesOf(JsonText stored) {
    return new Entries(stored.bytes(), isDirectory(stored) ? 2 : 1);
  }

  /**
   * A directory's entry for a name: the last not above it, or the first. Null asks for the last.
   */
  record Link(long fragment, Bytes label, int start, int end) {
    static Link to(JsonText directory, @Nullable Bytes name) {
      var entries = entriesOf(directory);
      var number = JsonText.NULL;
      var label = Bytes.EMPTY;
      int start = 0;
      int end = 0;
      while (entries.next()
          && (start == 0 || name == null || entries.name().compareTo(name) <= 0)) {
        number = entries.value();
        label = entries.label();
        start = entries.start();
        end = entries.end();
      }
      return new Link(numberOf(number), label, start, end);
    }
  }

  private static long numberOf(JsonText number) {
    return Long.parseLong(number.toString());
  }

  final Owned keyOf(long fragment) {
    return new Owned(
        document.owner(), new Encoder().escaped(document.key()).unsigned(fragment).toBytes());
  }

  final JsonText load(long fragment) {
    return new JsonText(rows.get(SPACE, keyOf(fragment)).orElseThrow());
  }

  /** The stored form of what is at the path, or null. */
  final @Nullable JsonText find(JsonText root, FieldPath path) {
    var place = root;
    for (var name : path.names()) {
      while (place.is(JsonText.Type.OBJECT) && isDirectory(place)) {
        place = load(Link.to(place, name).fragment());
      }
      place = place.member(name);
      if (place == null) {
        return null;
      }
    }
    return place;
  }

  private boolean hasDirectory(JsonText stored) {
    return lastNumber > 0 && nextDirectory(stored.bytes(), 0) >= 0;
  }

  /** The canonical text of a stored value. */
  final JsonText expand(JsonText stored) {
    return expand(stored, 4L * stored.length());
  }

  final JsonText expand(JsonText stored, long expectedBytes) {
    if (!hasDirectory(stored)) {
      return stored;
    }
    var out = new Encoder((int) expectedBytes);
    expandInto(out, stored, 0);
    return new JsonText(out.toBytes());
  }

  /** Leaves out {@code trim} brackets at each end. */
  private void expandInto(Encoder out, JsonText stored, int trim) {
    var text = stored.bytes();
    if (isDirectory(stored)) {
      out.raw(text.slice(trim, 1));
      int start = out.length();
      forEachLink(
          stored,
          fragment -> expandInto(out.length() == start ? out : out.octet(','), load(fragment), 1));
      out.raw(text.slice(text.length() - 1, text.length() - trim));
      return;
    }
    int done = trim;
    for (int at; (at = nextDirectory(text, done)) >= 0; ) {
      var directory = directoryAt(text, at);
      expandInto(out.raw(text.slice(done, at)), directory, 0);
      done = at + directory.length();
    }
    out.raw(text.slice(done, text.length() - trim));
  }

  /** The fragments that a stored value names itself, without those that they name. */
  final void forEachFragment(JsonText stored, LongConsumer action) {
    for (int at = 0; lastNumber > 0 && (at = nextDirectory(stored.bytes(), at)) >= 0; at += 2) {
      forEachLink(directoryAt(stored.bytes(), at), action);
    }
  }

  private static void forEachLink(JsonText directory, LongConsumer action) {
    for (var links = entriesOf(directory); links.next(); ) {
      action.accept(numberOf(links.value()));
    }
  }

  private static int nextDirectory(Bytes text, int from) {
    int star = nextSign(text, from, STAR, STAR);
    return star < 0 ? -1 : star - 1;
  }

  /** A directory holds no container, so it ends at the first closing bracket. */
  private static JsonText directoryAt(Bytes text, int start) {
    return new JsonText(text.slice(start, nextSign(text, start, '}', ']') + 1));
  }

  private static int nextSign(Bytes text, int from, int one, int other) {
    var array = text.array();
    for (int at = text.offset() + from; at < text.offset() + text.length(); ) {
      if (array[at] == one || array[at] == other) {
        return at - text.offset();
      }
      at = array[at] == '"' ? Entries.endOfString(array, at) : at + 1;
    }
    return -1;
  }
}
