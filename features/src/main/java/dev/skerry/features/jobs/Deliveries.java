package dev.skerry.features.jobs;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Notice;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.json.JsonText;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the server needs to deliver HTTP jobs itself. */
public final class Deliveries {
  private static final Bytes WORKER = Bytes.utf8("http-dispatcher");
  private static final long LEASE_MILLIS = 30_000;

  /** A queue, anywhere in the shard. */
  public record Source(Scope scope, Bytes queue) {}

  /** A claimed job. */
  public record Attempt(Bytes id, Bytes receipt, Endpoint endpoint, boolean byAdmin, Bytes body) {}

  /** The queues that have an HTTP job to give out, so that a restart need not search the scopes. */
  static final KeySpace<Source, Codec.Only> WAITING =
      new KeySpace<>(
          39,
          KeySpace.Kind.SHARED,
          new Codec<>(
              (out, source) -> out.unsigned(source.scope.number()).raw(source.queue),
              in -> new Source(new Scope(in.unsigned()), in.rest())),
          Codec.ONLY);

  private Deliveries() {}

  static void mark(Txn txn, Bytes queue, boolean waiting) {
    if (waiting) {
      txn.put(WAITING, new Source(txn.scope(), queue), Codec.Only.ROW);
    } else {
      txn.delete(WAITING, new Source(txn.scope(), queue));
    }
  }

  public static List<Source> waiting(Rows rows) {
    var sources = new ArrayList<Source>();
    try (var marked = rows.scan(WAITING, Range.of(null, null))) {
      while (marked.next()) {
        sources.add(marked.key());
      }
    }
    return sources;
  }

  /** The queue that has an HTTP job to give out, if that is what the notice says. */
  public static @Nullable Source sourceOf(Notice notice) {
    return notice.spaceId() == WAITING.id()
        ? new Source(notice.scope(), notice.subject().copy())
        : null;
  }

  /** Claims jobs for as long as {@code hasRoom} says so of those claimed so far. */
  public static List<Attempt> claim(Txn txn, Bytes queueName, Predicate<List<Attempt>> hasRoom) {
    if (Scopes.isDropped(txn)) {
      mark(txn, queueName, false);
      return List.of();
    }
    return JobQueue.open(
        txn,
        queueName,
        queue -> {
          var attempts = new ArrayList<Attempt>();
          boolean settled = queue.settle(JobQueue.SETTLED_AT_ONCE);
          for (Job job;
              settled
                  && hasRoom.test(attempts)
                  && (job = queue.claim(true, WORKER, LEASE_MILLIS)) != null; ) {
            var request = job.whole(txn);
            attempts.add(
                new Attempt(
                    request.id().copy(),
                    job.receipt(),
                    request.endpoint(),
                    request.byAdmin(),
                    request.payload().bytes().copy()));
          }
          return attempts;
        });
  }

  /** Completes the job, or with an error fails it. Throws if the lease has been lost meanwhile. */
  public static Status finish(Txn txn, Attempt attempt, @Nullable String error, boolean retryable) {
    var job =
        Job.find(txn, attempt.id)
            .filter(_ -> !Scopes.isDropped(txn))
            .orElseThrow(JobActions::notFound);
    if (error == null) {
      return Jobs.ack(txn, job, attempt.receipt, null, null).status;
    }
    var text = JsonText.of(Bytes.utf8(error));
    return Jobs.nack(txn, job, attempt.receipt, new Jobs.Nack(retryable, Jobs.BACKOFF, null, text))
        .status;
  }
}
