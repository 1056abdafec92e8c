package dev.skerry.features.commands;

import dev.skerry.engine.Notice;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.json.JsonText;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** An action whose payload has been checked, ready to run. */
public sealed interface Step {
  /** Its answer as part of a transaction. */
  JsonText runIn(Txn txn);

  /** Whether it must work in a full scope and on a full disk. */
  default boolean drains() {
    return this instanceof Poll;
  }

  /** {@code scans} is false for a query that reads only a few rows. */
  record Read(Function<Rows, JsonText> query, boolean scans) implements Step {
    @Override
    public JsonText runIn(Txn txn) {
      return query.apply(txn);
    }
  }

  /** A change that is done in one go. */
  record Write(Function<Txn, JsonText> change, boolean drains) implements Step {
    @Override
    public JsonText runIn(Txn txn) {
      return change.apply(txn);
    }
  }

  /** A write that may find nothing to do. Then it leaves no record, and may wait for a change. */
  non-sealed interface Poll extends Step {
    Optional<JsonText> attempt(Txn txn);

    /** Whether an empty attempt stopped short of looking, and must be repeated at once. */
    boolean isBehind(Rows rows);

    /** What says that another attempt may find something. */
    Notice notice(Scope scope);

    long waitMillis();

    JsonText nothing();
  }

  /**
   * A write that goes on in the background. {@code outcome} is asked until it has the result.
   *
   * @param start takes the request's id, by which a repeat joins work that is under way
   * @param inline does all of the work at once
   */
  record LongWrite(
      BiConsumer<Txn, Bytes> start,
      Function<Txn, Optional<JsonText>> outcome,
      Function<Txn, JsonText> inline)
      implements Step {
    @Override
    public JsonText runIn(Txn txn) {
      return inline.apply(txn);
    }
  }
}
