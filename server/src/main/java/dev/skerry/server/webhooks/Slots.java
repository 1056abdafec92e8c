package dev.skerry.server.webhooks;

import dev.skerry.features.jobs.Deliveries;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Shares out the deliveries that may be under way. A queue's share shrinks as the slots fill, so a
 * few queues with slow receivers leave room for all the others.
 */
final class Slots {
  static final int TOTAL = 1024;

  /** A delivery takes one more slot for each of these in its body, which bounds their memory. */
  private static final int BYTES_PER_SLOT = 64 << 10;

  private static final int FULL_SHARE = 64;
  private static final int LESSER_SHARE = 8;

  private final Map<Deliveries.Source, Integer> taken = new HashMap<>();
  private int total;

  static int weightOf(List<Deliveries.Attempt> attempts) {
    return attempts.stream()
        .mapToInt(attempt -> 1 + attempt.body().length() / BYTES_PER_SLOT)
        .sum();
  }

  boolean isFull() {
    return total >= TOTAL;
  }

  int freeFor(Deliveries.Source source) {
    int share = total < TOTAL / 4 ? FULL_SHARE : total < TOTAL * 3 / 4 ? LESSER_SHARE : 1;
    return share - taken.getOrDefault(source, 0);
  }

  /** A negative count gives slots back. */
  void take(Deliveries.Source source, int count) {
    total += count;
    taken.merge(source, count, Integer::sum);
    taken.remove(source, 0);
  }
}
