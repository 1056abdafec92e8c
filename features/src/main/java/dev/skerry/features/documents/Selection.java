package dev.skerry.features.documents;

import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.json.ValueOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The documents that a live query asks for. Equal selections always have the same result. */
public record Selection(
    Bytes collection,
    @Nullable Bytes id,
    List<Criterion> criteria,
    @Nullable FieldPath sort,
    boolean descending,
    int limit) {
  /** A selected document, without its value. */
  public record Match(Bytes id, Bytes orderKey, long revision, long bytes) {}

  /** The first ids in order. If more follow, {@code boundary} is the order key of the last. */
  public record Candidates(List<Bytes> ids, @Nullable Bytes boundary) {}

  /**
   * Reads a {@code subscribe}. The forced filter replaces the message's on the paths that it names.
   */
  public static Selection of(Payload message, JsonText forced) {
    if (message.has("sort") != message.has("limit")) {
      throw Payload.invalid("sort and limit must be given together");
    }
    var order = message.has("sort") ? Search.orderIn(message) : null;
    var imposed = Criterion.ofFilter(forced);
    var criteria = new ArrayList<>(imposed);
    for (var asked :
        Criterion.ofFilter(message.has("filter") ? message.any("filter") : JsonText.EMPTY_OBJECT)) {
      if (imposed.stream().noneMatch(criterion -> criterion.field().equals(asked.field()))) {
        criteria.add(asked);
      }
    }
    criteria.addAll(Criterion.ofWhere(message));
    criteria.sort(Comparator.comparing(criterion -> criterion.field().toString()));
    return new Selection(
        message.name("collection").copy(),
        message.has("id") ? message.name("id").copy() : null,
        criteria,
        order == null ? null : order.path("field"),
        order != null && Search.descends(order),
        (int) message.number("limit", 1, 1000, 0));
  }

  /** Throws unless this would do as the {@code filter} of a query. */
  public static void checkFilter(JsonText filter) {
    var _ = Criterion.ofFilter(filter);
  }

  /** About the memory that its conditions take, beyond their text. */
  public long operandBytes() {
    return criteria.stream()
        .mapToLong(criterion -> 256 + 96L * (criterion.keys().size() + criterion.field().size()))
        .sum();
  }

  public Comparator<Bytes> order() {
    return descending ? Comparator.reverseOrder() : Comparator.naturalOrder();
  }

  public @Nullable Match match(Document document) {
    if ((id != null && !id.equals(document.id())) || !Criterion.allHold(criteria, document)) {
      return null;
    }
    var orderKey =
        sort == null ? document.id() : ValueOrder.keyOf(document.at(sort)).concat(document.id());
    return new Match(document.id(), orderKey, document.revision(), document.head.bytes());
  }

  /** The ids that may be selected, of which {@link #match} decides. */
  public Candidates candidates(Rows rows, int count) {
    if (id != null) {
      return new Candidates(List.of(id), null);
    }
    var shelf = Shelf.of(rows, collection);
    var page =
        new Search(collection, criteria, sort, descending, null, 0, count, null, false)
            .page(rows, shelf, Plan.choose(shelf, criteria, sort));
    return new Candidates(page.ids(), page.last());
  }

  /** The rows must be those in which it matched, or later ones in which it has not changed. */
  public JsonText describe(Rows rows, Match match) {
    var document = Shelf.of(rows, collection).stored(rows, match.id).orElseThrow();
    return document.describe(document.value());
  }
}
