package dev.skerry.features.jobs;

import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@code job.list}. A filter reads only the lanes that it names. */
record JobListing(@Nullable Bytes queue, @Nullable String status, long after, int limit) {
  static JobListing of(Payload payload) {
    return new JobListing(
        payload.has("queue") ? JobActions.queueIn(payload) : null,
        payload.has("status") ? payload.string("status").toString() : null,
        payload.number("after", 0, Long.MAX_VALUE - 1, 0),
        (int) payload.number("limit", 1, 1000, 100));
  }

  JsonText run(Rows rows) {
    var answer = JsonBuilder.object().name("jobs").open('[');
    Consumer<Job> add =
        job -> Actions.limit(answer.value(job.describe(rows)), Actions.MAX_RESULT_BYTES);
    if (queue == null && status == null) {
      try (var jobs = rows.scan(Job.SPACE, Range.of(after + 1, null))) {
        for (int count = 0; count < limit && jobs.next(); count++) {
          add.accept(jobs.value());
        }
      }
    } else {
      var page = new TreeSet<Long>();
      QueueActions.visit(rows, queue, (_, state) -> gather(rows, state, page));
      page.forEach(sequence -> add.accept(Job.at(rows, sequence)));
    }
    return answer.close(']').build();
  }

  private void gather(Rows rows, QueueState state, NavigableSet<Long> page) {
    state.lanes.stream()
        .filter(lane -> status == null || Lane.statusOf(lane).label().equals(status))
        .forEach(
            lane ->
                state
                    .line(lane)
                    .scan(
                        rows, Line.entry(after + 1), entry -> offer(page, Line.sequenceOf(entry))));
  }

  /** Returns whether the sequence is among the lowest so far. */
  private boolean offer(NavigableSet<Long> page, long sequence) {
    page.add(sequence);
    return page.size() <= limit || page.removeLast() != sequence;
  }
}
