package dev.skerry.features.documents;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Span;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.FieldPath;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Where a query's candidates come from: an index's entries that begin with {@code prefix} and go on
 * within {@code span}, or with no index the collection in id order.
 */
record Plan(@Nullable Index index, Bytes prefix, Span span, Order order, int score) {
  private static final Span EVERYTHING = new Span(Bytes.EMPTY, Bytes.of(new byte[] {(byte) 0xFF}));

  /** How near the candidates' order is to the one wanted. */
  enum Order {
    NONE,
    /** By the sort field, but not by id among equals. */
    GROUPED,
    EXACT
  }

  static Plan choose(Shelf shelf, List<Criterion> criteria, @Nullable FieldPath sort) {
    var best = new Plan(null, Bytes.EMPTY, EVERYTHING, sort == null ? Order.EXACT : Order.NONE, 0);
    for (var index : shelf.indexes()) {
      var plan = index.isReady() ? using(index, criteria, sort) : best;
      best = plan.score > best.score ? plan : best;
    }
    return best;
  }

  private static Plan using(Index index, List<Criterion> criteria, @Nullable FieldPath sort) {
    var prefix = Bytes.EMPTY;
    int bound = 0;
    for (var field : index.fields()) {
      var equality =
          criteria.stream()
              .filter(criterion -> criterion.field().equals(field) && criterion.op().equals("=="))
              .findAny();
      if (equality.isEmpty() || field.equals(sort)) {
        break;
      }
      prefix = prefix.concat(equality.get().keys().getFirst());
      bound++;
    }
    if (bound == index.fields().size()) {
      return new Plan(
          index, prefix, EVERYTHING, sort == null ? Order.EXACT : Order.NONE, 4 * bound + 1);
    }
    var next = index.fields().get(bound);
    var span = EVERYTHING;
    for (var criterion : criteria) {
      var limit = criterion.field().equals(next) ? criterion.span() : null;
      span = limit == null ? span : span.within(limit);
    }
    var order =
        !next.equals(sort)
            ? Order.NONE
            : bound + 1 == index.fields().size() ? Order.EXACT : Order.GROUPED;
    return new Plan(
        index,
        prefix,
        span,
        order,
        4 * bound + (span.equals(EVERYTHING) ? 0 : 2) + (order == Order.NONE ? 0 : 1));
  }

  /** Skips what lies before an order key, which only a plan in exact order can do. */
  Plan after(Bytes orderKey, boolean descending) {
    var rest =
        descending
            ? new Span(Bytes.EMPTY, orderKey)
            : new Span(orderKey.successor(), EVERYTHING.until());
    return order == Order.EXACT ? new Plan(index, prefix, span.within(rest), order, score) : this;
  }

  /** Offers each live document that meets the criteria, until one is declined. */
  void run(
      Rows rows,
      Shelf shelf,
      List<Criterion> criteria,
      boolean descending,
      Predicate<Document> reader) {
    var range =
        Owned.range(
            index == null ? shelf.generation() : index.number(),
            prefix.concat(span.from()),
            prefix.concat(span.until()));
    range = descending && order != Order.NONE ? range.reversed() : range;
    Predicate<Document> offer =
        document ->
            !document.isLive(rows.now())
                || !Criterion.allHold(criteria, document)
                || reader.test(document);
    if (index == null) {
      walk(
          rows.scan(Head.SPACE, range),
          heads -> offer.test(new Document(rows, heads.key(), heads.value())));
    } else {
      walk(
          rows.scan(Index.ENTRIES, range),
          entries -> offer.test(shelf.stored(rows, entries.value()).orElseThrow()));
    }
  }

  private static <V> void walk(Cursor<Owned, V> cursor, Predicate<Cursor<Owned, V>> step) {
    try (cursor) {
      for (boolean more = true; more; ) {
        more = cursor.next() && step.test(cursor);
      }
    }
  }
}
