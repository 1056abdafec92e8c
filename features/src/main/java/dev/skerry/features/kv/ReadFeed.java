package dev.skerry.features.kv;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.engine.common.Journal;
import dev.skerry.engine.common.Tokens;
import java.util.ArrayList;
import java.util.List;

/**
 * One page of the feed.
 *
 * @param from {@code oldest}, {@code head} or a cursor
 */
public record ReadFeed(String from, int limit) {
  public static final int DEFAULT_LIMIT = 1000;
  public static final int MAX_LIMIT = 10_000;

  private static final int CURSOR = 'c';
  private static final String NO_CURSOR = "from must be oldest, head or a cursor";

  /** What a read of the feed finds. */
  public sealed interface Result {}

  /** Some changes, and the cursor after them. */
  public record Page(List<Journal.Entry<Change>> changes, String next, boolean caughtUp)
      implements Result {}

  /** Retention has dropped changes after the cursor. */
  public record Expired(String oldest) implements Result {}

  /** The scope keeps no feed. */
  public record Off() implements Result {}

  public Result read(Rows rows) {
    if (Feed.modeOf(rows) == Feed.Mode.OFF) {
      return new Off();
    }
    var bounds = Feed.CHANGES.bounds(rows);
    long after =
        switch (from) {
          case "oldest" -> bounds.floor();
          case "head" -> bounds.head();
          default -> Tokens.read(from, NO_CURSOR, in -> sequenceOf(in, rows));
        };
    if (after < 0 || after > bounds.head()) {
      throw new Failure(Failure.Code.MALFORMED, "the cursor is beyond the end of the feed");
    }
    if (after < bounds.floor()) {
      return new Expired(cursor(rows, bounds.floor()));
    }
    var changes =
        after == bounds.head() ? List.<Journal.Entry<Change>>of() : changesAfter(rows, after);
    long last = changes.isEmpty() ? after : changes.getLast().sequence();
    return new Page(changes, cursor(rows, last), last == bounds.head());
  }

  private List<Journal.Entry<Change>> changesAfter(Rows rows, long after) {
    var changes = new ArrayList<Journal.Entry<Change>>();
    var budget = new PageBudget(limit);
    Feed.CHANGES.read(
        rows, after, entry -> budget.admits(entry.content().bytes()) && changes.add(entry));
    return changes;
  }

  private static String cursor(Rows rows, long sequence) {
    return Tokens.spell(
        new Encoder()
            .octet(CURSOR)
            .uuid(rows.database())
            .unsigned(rows.scope().number())
            .unsigned(sequence));
  }

  private static long sequenceOf(Decoder cursor, Rows rows) {
    if (cursor.octet() != CURSOR) {
      throw new Failure(Failure.Code.MALFORMED, NO_CURSOR);
    }
    if (!cursor.uuid().equals(rows.database()) || cursor.unsigned() != rows.scope().number()) {
      throw new Failure(Failure.Code.MALFORMED, "the cursor belongs to another database or scope");
    }
    return cursor.unsigned();
  }
}
