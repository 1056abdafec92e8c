package dev.skerry.features.documents;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.engine.common.Tokens;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.json.ValueOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A {@code document.query}. Documents are ordered by an <em>order key</em>, the sort value's key
 * and then the id, and a cursor is such a key.
 */
record Search(
    Bytes collection,
    List<Criterion> criteria,
    @Nullable FieldPath sort,
    boolean descending,
    @Nullable Projection projection,
    long offset,
    int limit,
    @Nullable Bytes after,
    boolean counts) {
  static final String[] FIELDS = {
    "collection", "filter", "where", "sort", "projection", "offset", "limit", "after", "count"
  };

  /** A larger offset is walked in several passes. */
  private static final int MAX_RANKED = 50_000;

  /** {@code last} is the order key of the last id, if more follow. */
  record Page(List<Bytes> ids, @Nullable Bytes last) {}

  static Search of(Payload payload) {
    var order = payload.has("sort") ? orderIn(payload) : null;
    var sort = order == null ? null : order.path("field");
    boolean descending = order != null && descends(order);
    return new Search(
        payload.name("collection"),
        Criterion.allOf(payload),
        sort,
        descending,
        payload.has("projection") ? Projection.of(payload) : null,
        payload.number("offset", 0),
        (int) payload.number("limit", 0, 1000, 100),
        payload.has("after")
            ? cursorIn(payload.string("after"), orderName(sort, descending))
            : null,
        payload.flag("count", true));
  }

  static Payload orderIn(Payload payload) {
    return payload.object("sort").only("field", "direction");
  }

  static boolean descends(Payload order) {
    return order.choice("direction", "asc", "desc").equals("desc");
  }

  private static Bytes orderName(@Nullable FieldPath sort, boolean descending) {
    return Bytes.utf8(sort == null ? "" : (descending ? "-" : "+") + sort);
  }

  private static Bytes cursorIn(Bytes token, Bytes orderName) {
    return Tokens.read(
        token.toString(),
        "after must be the next of an earlier page",
        in -> {
          if (!in.sized().equals(orderName)) {
            throw Payload.invalid("after belongs to a query with another sort");
          }
          return in.rest();
        });
  }

  JsonText explain(Rows rows) {
    var plan = Plan.choose(Shelf.of(rows, collection), criteria, sort);
    var answer = JsonBuilder.object().name("index");
    var index = plan.index();
    return (index == null ? answer.value(null) : answer.string(index.name()))
        .put("sorted_by_index", sort != null && plan.order() != Plan.Order.NONE)
        .build();
  }

  /** The result, left open for more members. */
  JsonBuilder run(Rows rows) {
    var shelf = Shelf.of(rows, collection);
    var plan = Plan.choose(shelf, criteria, sort);
    var page = limit == 0 ? new Page(List.of(), null) : page(rows, shelf, plan);
    var answer = JsonBuilder.object().name("documents").open('[');
    for (var id : page.ids) {
      var document = shelf.stored(rows, id).orElseThrow();
      answer.value(
          document.describe(projection == null ? document.value() : projection.apply(document)));
      if (answer.length() > Actions.MAX_RESULT_BYTES) {
        throw new Failure(
            Failure.Code.RESULT_TOO_LARGE,
            "the result is over 4 MiB; lower limit, or use a projection");
      }
    }
    answer.close(']');
    if (page.last != null) {
      answer.put(
          "next", Tokens.spell(new Encoder().sized(orderName(sort, descending)).raw(page.last)));
    }
    if (!counts) {
      return answer;
    }
    boolean sawAll = limit > 0 && offset == 0 && after == null && page.last == null;
    return answer.put("total", sawAll ? page.ids.size() : total(rows, shelf, plan));
  }

  private long total(Rows rows, Shelf shelf, Plan plan) {
    var tally = Tally.of(rows, shelf);
    if (criteria.isEmpty() && tally.withDeadline() == 0) {
      return tally.documents();
    }
    var total = new AtomicLong();
    plan.run(rows, shelf, criteria, false, _ -> total.incrementAndGet() > 0);
    return total.get();
  }

  /** Ranks as many documents as memory allows in each pass, until the page is full. */
  Page page(Rows rows, Shelf shelf, Plan plan) {
    var ids = new ArrayList<Bytes>();
    var from = after;
    long skip = offset;
    while (true) {
      var ranking =
          new Ranking(
              (int) Math.min(Math.min(skip, MAX_RANKED) + limit + 1 - ids.size(), MAX_RANKED),
              descending);
      rank(ranking, from, rows, shelf, plan);
      for (var hit : ranking.hits()) {
        if (ids.size() == limit) {
          return new Page(ids, from);
        }
        if (skip > 0) {
          skip--;
        } else {
          ids.add(hit.id());
        }
        from = hit.orderKey();
      }
      if (!ranking.isFull()) {
        return new Page(ids, null);
      }
    }
  }

  private void rank(Ranking ranking, @Nullable Bytes from, Rows rows, Shelf shelf, Plan plan) {
    (from == null ? plan : plan.after(from, descending))
        .run(
            rows,
            shelf,
            criteria,
            descending,
            document -> {
              var value = sort == null ? Bytes.EMPTY : ValueOrder.keyOf(document.at(sort));
              var orderKey = value.concat(document.id());
              if (from == null || ranking.order.compare(orderKey, from) > 0) {
                ranking.offer(new Ranking.Hit(orderKey, document.id()));
              }
              return !ranking.isFull()
                  || switch (plan.order()) {
                    case EXACT -> false;
                    case GROUPED -> ranking.hits().getLast().orderKey().startsWith(value);
                    case NONE -> true;
                  };
            });
  }
}
