package dev.skerry.features.kv;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.engine.common.Tokens;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One page of a range of keys.
 *
 * @param page the token that the page before it gave
 */
public record ScanKeys(Range<Bytes> range, int limit, @Nullable String page, boolean keysOnly) {
  public static final int DEFAULT_LIMIT = 100;
  public static final int MAX_LIMIT = 1000;

  private static final int ASCENDING = 'a';
  private static final int DESCENDING = 'd';

  /** The value is null in a scan of keys only; {@code expiresAt} is 0 for never. */
  public record Item(Bytes key, @Nullable Bytes value, long expiresAt) {}

  /** {@code next} is there only if another live key follows. */
  public record Page(List<Item> items, @Nullable String next) {}

  /** The range that the parameters of a scan name. */
  public static Range<Bytes> range(
      @Nullable Bytes prefix, @Nullable Bytes start, @Nullable Bytes end, boolean reverse) {
    if (prefix == null) {
      return new Range<>(start, end, reverse);
    }
    if (start != null || end != null) {
      throw new Failure(Failure.Code.MALFORMED, "prefix cannot be combined with start or end");
    }
    return new Range<>(prefix, prefix.prefixEnd(), reverse);
  }

  public Page read(Rows rows) {
    var items = new ArrayList<Item>();
    var budget = new PageBudget(limit);
    try (var stored = rows.scan(Keys.ROWS, remainingRange())) {
      while (stored.next()) {
        var row = stored.value();
        if (!row.isLive(rows.now())) {
          continue;
        }
        var key = stored.key();
        if (!budget.admits(key.length() + (keysOnly ? 0L : row.length()))) {
          return new Page(items, Tokens.spell(new Encoder().octet(direction()).raw(key)));
        }
        items.add(new Item(key, keysOnly ? null : Keys.valueOf(rows, key, row), row.expiresAt()));
      }
    }
    return new Page(items, null);
  }

  /** A token names the first key of its page, whether or not that key still exists. */
  private Range<Bytes> remainingRange() {
    if (page == null) {
      return range;
    }
    var first =
        Tokens.read(
            page,
            "page is not a next_page token",
            in -> in.octet() == direction() ? in.rest() : Bytes.EMPTY);
    if (first.isEmpty()
        || (range.from() != null && first.compareTo(range.from()) < 0)
        || (range.until() != null && first.compareTo(range.until()) >= 0)) {
      throw new Failure(
          Failure.Code.MALFORMED, "page belongs to a scan of another range or direction");
    }
    return range.descending()
        ? new Range<>(range.from(), first.successor(), true)
        : Range.of(first, range.until());
  }

  private int direction() {
    return range.descending() ? DESCENDING : ASCENDING;
  }
}
