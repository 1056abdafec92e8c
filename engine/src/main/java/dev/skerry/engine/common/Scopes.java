package dev.skerry.engine.common;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Notice;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives each namespace and partition its number. */
public final class Scopes {
  /** What users call a scope. */
  public record Name(String namespace, String partition) {
    @Override
    public String toString() {
      return namespace + "/" + partition;
    }
  }

  public static final Codec<Name> NAME =
      new Codec<>(
          (out, name) ->
              out.escaped(Bytes.utf8(name.namespace)).escaped(Bytes.utf8(name.partition)),
          in -> new Name(in.escaped().toString(), in.escaped().toString()));

  /** Stands for every scope that has never been written, and so holds nothing. */
  private static final Scope UNUSED = new Scope(Long.MAX_VALUE);

  static final KeySpace<Name, Long> NUMBERS =
      new KeySpace<>(5, KeySpace.Kind.SHARED, NAME, Codec.NUMBER);

  static final KeySpace<Long, Codec.Only> DROPPED =
      new KeySpace<>(10, KeySpace.Kind.SHARED, Codec.NUMBER, Codec.ONLY);

  static final KeySpace<Codec.Only, Long> LAST_NUMBER =
      new KeySpace<>(6, KeySpace.Kind.SHARED, Codec.ONLY, Codec.NUMBER);

  private Scopes() {}

  public static Optional<Scope> find(Rows rows, Name name) {
    return rows.get(NUMBERS, name).map(Scope::new);
  }

  public static Scope findOrCreate(Txn txn, Name name) {
    return find(txn, name)
        .orElseGet(
            () -> {
              long number = txn.get(LAST_NUMBER, Codec.Only.ROW).orElse(0L) + 1;
              txn.put(LAST_NUMBER, Codec.Only.ROW, number);
              txn.put(NUMBERS, name, number);
              txn.announce(
                  new Notice(NUMBERS.id(), new Scope(number), Bytes.of(NAME.encode(name))));
              return new Scope(number);
            });
  }

  /** Turns the rows to a scope, for reading. */
  public static Rows enter(Rows rows, Name name) {
    rows.enter(find(rows, name).orElse(UNUSED));
    return rows;
  }

  /** The scopes in order of name. */
  public static Cursor<Name, Long> from(Rows rows, @Nullable Name first) {
    return rows.scan(NUMBERS, Range.of(first, null));
  }

  /** Erases the transaction's scope. Its name gets a new number if it is used again. */
  public static void drop(Txn txn, Name name) {
    txn.delete(NUMBERS, name);
    txn.announce(new Notice(DROPPED.id(), txn.scope(), Bytes.of(NAME.encode(name))));
    txn.put(DROPPED, txn.scope().number(), Codec.Only.ROW);
    for (int id = 0; id < 0xFF; id++) {
      var space = new KeySpace<>(id, KeySpace.Kind.UNMETERED, Codec.RAW, Codec.RAW);
      try (var rows = txn.scan(space, Range.of(null, null))) {
        if (rows.next()) {
          txn.reclaim(space, Range.of(null, null));
        }
      }
    }
  }

  /** The scope that has been made or dropped, if that is what the notice says. */
  public static @Nullable Name renumberedBy(Notice notice) {
    return isDrop(notice) || notice.spaceId() == NUMBERS.id()
        ? NAME.read(new Decoder(notice.subject()))
        : null;
  }

  /** Whether the notice says that its scope has been dropped. */
  public static boolean isDrop(Notice notice) {
    return notice.spaceId() == DROPPED.id();
  }

  public static boolean isDropped(Rows rows) {
    return rows.get(DROPPED, rows.scope().number()).isPresent();
  }
}
