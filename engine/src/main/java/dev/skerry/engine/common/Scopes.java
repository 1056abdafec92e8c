package dev.skerry.engine.common;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import java.util.Optional;

/** Gives each namespace and partition its number. */
public final class Scopes {
  /** What users call a scope. */
  public record Name(String namespace, String partition) {
    @Override
    public String toString() {
      return namespace + "/" + partition;
    }
  }

  static final KeySpace<Name, Long> NUMBERS =
      new KeySpace<>(
          5,
          KeySpace.Kind.SHARED,
          new Codec<>(
              (out, name) ->
                  out.escaped(Bytes.utf8(name.namespace)).escaped(Bytes.utf8(name.partition)),
              in -> new Name(in.escaped().toString(), in.escaped().toString())),
          Codec.NUMBER);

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
              return new Scope(number);
            });
  }
}
