package dev.skerry.features.live;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.documents.Document;
import dev.skerry.features.documents.Documents;
import dev.skerry.features.documents.Selection;
import dev.skerry.features.documents.Sieve;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The live results on one collection. A change is shown only to those that hold the document or may
 * match it.
 */
public final class LiveCollection {
  private static final int RESULT_BYTES = 1024;
  private static final int SPAN_BYTES = 256;

  private record Seat(Sieve sieve, List<SpanIndex.Node<LiveResult>> nodes, long bytes) {}

  final Allowance allowance;
  private final Bytes name;
  private final Map<LiveResult, Seat> seats = new HashMap<>();
  private final Map<Sieve, SpanIndex<LiveResult>> sieves = new HashMap<>();
  private final Map<Bytes, List<LiveResult>> holders = new HashMap<>();

  public LiveCollection(Bytes name, Allowance allowance) {
    this.name = name;
    this.allowance = allowance;
  }

  public Set<LiveResult> results() {
    return seats.keySet();
  }

  /**
   * The result has yet to be loaded. {@code textBytes} is the length of what the selection was read
   * from.
   */
  public LiveResult open(Selection selection, int textBytes) {
    var place = Sieve.placeOf(selection);
    long bytes =
        RESULT_BYTES
            + 4L * textBytes
            + selection.operandBytes()
            + place.spans().stream()
                .mapToLong(span -> SPAN_BYTES + 2L * span.from().length())
                .sum();
    if (!allowance.take(bytes)) {
      throw Allowance.exhausted();
    }
    var result = new LiveResult(selection, this);
    var nodes = new ArrayList<SpanIndex.Node<LiveResult>>(place.spans().size());
    for (var span : place.spans()) {
      nodes.add(sieves.computeIfAbsent(place.sieve(), _ -> new SpanIndex<>()).add(span, result));
    }
    seats.put(result, new Seat(place.sieve(), nodes, bytes));
    return result;
  }

  public void close(LiveResult result) {
    var seat = requireNonNull(seats.remove(result));
    sieves.computeIfPresent(
        seat.sieve,
        (_, index) -> {
          seat.nodes.forEach(index::remove);
          return index.isEmpty() ? null : index;
        });
    result.empty();
    allowance.giveBack(seat.bytes);
  }

  /**
   * Shows the document as it now is to the results that it may concern, and adds those to the set.
   */
  public void changed(Rows rows, Bytes id, Set<LiveResult> affected) {
    var document = find(rows, id);
    var concerned = new HashSet<>(holders.getOrDefault(id, List.of()));
    if (document != null) {
      sieves.forEach(
          (sieve, index) -> sieve.keysOf(document, key -> index.find(key, concerned::add)));
    }
    for (var result : concerned) {
      if (result.offer(id, document)) {
        affected.add(result);
      }
    }
  }

  @Nullable Document find(Rows rows, Bytes id) {
    return Documents.find(rows, new Documents.Address(name, id)).orElse(null);
  }

  void hold(Bytes id, LiveResult result) {
    holders.computeIfAbsent(id, _ -> new ArrayList<>(1)).add(result);
  }

  void release(Bytes id, LiveResult result) {
    holders.computeIfPresent(
        id, (_, results) -> results.remove(result) && results.isEmpty() ? null : results);
  }
}
