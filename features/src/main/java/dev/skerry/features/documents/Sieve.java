package dev.skerry.features.documents;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Span;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.json.ValueOrder;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A way to turn a document into keys, shared by all selections that test the same fields in the
 * same way. A selection can match a document only if one of those keys lies in one of its spans.
 *
 * @param equal the fields that must equal a value, whose keys come first
 * @param last one more field, which must lie in a range or a list, or contain a value
 */
public record Sieve(
    boolean byId, List<FieldPath> equal, @Nullable FieldPath last, boolean byElement) {
  /** So that even an empty key has an end to its prefix. */
  private static final Bytes START = Bytes.of(new byte[1]);

  /** Where a selection sits in its sieve. */
  public record Place(Sieve sieve, List<Span> spans) {}

  public static Place placeOf(Selection selection) {
    var id = selection.id();
    if (id != null) {
      return new Place(
          new Sieve(true, List.of(), null, false), List.of(new Span(id, id.successor())));
    }
    var equalities =
        selection.criteria().stream().filter(criterion -> criterion.op().equals("==")).toList();
    var prefix =
        START.concat(
            equalities.stream()
                .map(criterion -> criterion.keys().getFirst())
                .toArray(Bytes[]::new));
    var last =
        selection.criteria().stream()
            .filter(
                criterion ->
                    isListed(criterion)
                        || (!criterion.op().equals("==") && criterion.span() != null))
            .max(Comparator.comparing(Sieve::isListed));
    var sieve =
        new Sieve(
            false,
            equalities.stream().map(Criterion::field).toList(),
            last.map(Criterion::field).orElse(null),
            last.filter(criterion -> criterion.op().equals("contains")).isPresent());
    return new Place(
        sieve,
        last.map(criterion -> spansOf(criterion, selection, prefix))
            .orElse(List.of(allAfter(prefix))));
  }

  private static boolean isListed(Criterion criterion) {
    return criterion.op().equals("in") || criterion.op().equals("contains");
  }

  private static List<Span> spansOf(Criterion last, Selection selection, Bytes prefix) {
    if (isListed(last)) {
      // A long prefix is not copied for each value of a long list.
      return (long) prefix.length() * last.keys().size() > 64 << 10
          ? List.of(allAfter(prefix))
          : last.keys().stream().map(key -> allAfter(prefix.concat(key))).toList();
    }
    var span =
        selection.criteria().stream()
            .filter(criterion -> criterion.field().equals(last.field()))
            .flatMap(criterion -> Stream.ofNullable(criterion.span()))
            .reduce(Span::within)
            .orElseThrow();
    return List.of(new Span(prefix.concat(span.from()), prefix.concat(span.until())));
  }

  private static Span allAfter(Bytes prefix) {
    return new Span(prefix, requireNonNull(prefix.prefixEnd()));
  }

  public void keysOf(Document document, Consumer<Bytes> probe) {
    if (byId) {
      probe.accept(document.id());
      return;
    }
    var prefix = START;
    for (var field : equal) {
      prefix = prefix.concat(ValueOrder.keyOf(document.at(field)));
    }
    var value = last == null ? null : document.at(last);
    if (!byElement) {
      probe.accept(prefix.concat(ValueOrder.keyOf(value)));
    } else if (value != null && value.is(JsonText.Type.ARRAY)) {
      for (var elements = value.entries(); elements.next(); ) {
        probe.accept(prefix.concat(ValueOrder.keyOf(elements.value())));
      }
    }
  }
}
