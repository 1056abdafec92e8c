package dev.skerry.features.jobs;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Notice;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.scopes.Event;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One command's work on one queue. It files each changed job where the next claim will find it. */
final class JobQueue {
  /** How many due jobs one short command moves on. */
  static final int SETTLED_AT_ONCE = 500;

  /** By the name of an ordering key's line: the one job of that key that may run. */
  static final KeySpace<Bytes, Long> TURNS =
      new KeySpace<>(36, KeySpace.Kind.UNMETERED, Codec.RAW, Codec.NUMBER);

  static final Timer<Bytes> WAKE =
      new Timer<>(
          21, Codec.RAW, (txn, name) -> open(txn, name, queue -> queue.settle(SETTLED_AT_ONCE)));

  private final Txn txn;
  private final Bytes name;
  private final QueueState state;
  private boolean changed;

  private JobQueue(Txn txn, Bytes name) {
    this.txn = txn;
    this.name = name;
    state = QueueState.of(txn, name);
  }

  static <R> R open(Txn txn, Bytes name, Function<JobQueue, R> work) {
    var queue = new JobQueue(txn, name);
    R result = work.apply(queue);
    if (queue.changed) {
      queue.save();
    }
    return result;
  }

  /** Announced by every change that leaves the queue with a job for this kind of claim. */
  static Notice claimable(Scope scope, Bytes name, boolean pushed) {
    return new Notice((pushed ? Deliveries.WAITING : QueueState.SPACE).id(), scope, name);
  }

  QueueState configure(Consumer<QueueState> change) {
    change.accept(state);
    changed = true;
    return state;
  }

  /** Saves a job that has changed, and logs the event. */
  Job store(Job job, String event) {
    changed = true;
    state.number = state.number == 0 ? job.sequence : state.number;
    Retention.renew(txn, job);
    job.updatedAt = txn.now();
    var key = job.request.orderingKey();
    file(job, key == null || passTurn(job, state.lineOf(key)));
    var data =
        JsonBuilder.object()
            .put("id", job.request.id())
            .put("queue", name)
            .put("status", job.status.label());
    new Event(event, job.request.id(), data.build()).append(txn);
    return job;
  }

  /**
   * Returns whether the job has its key's turn, which a live lease keeps and else the oldest gets.
   */
  private boolean passTurn(Job job, Line line) {
    boolean wasInLine = job.lane != Lane.NONE && !Lane.statusOf(job.lane).isFinished();
    if (wasInLine && job.status.isFinished()) {
      line.remove(txn, Line.entry(job.sequence));
    } else if (!wasInLine && !job.status.isFinished()) {
      line.add(txn, Line.entry(job.sequence));
    }
    long holder = txn.get(TURNS, line.name()).orElse(0L);
    var holding = holder == 0 || holder == job.sequence ? job : Job.at(txn, holder);
    var first = line.first(txn);
    long next =
        holding.hasLiveLease(txn.now()) ? holder : first == null ? 0 : Line.sequenceOf(first);
    if (next != holder) {
      if (holding.sequence != job.sequence) {
        file(holding, false);
      }
      if (next == 0) {
        txn.delete(TURNS, line.name());
      } else {
        txn.put(TURNS, line.name(), next);
        if (next != job.sequence) {
          file(Job.at(txn, next), true);
        }
      }
    }
    return next == job.sequence;
  }

  private void file(Job job, boolean hasTurn) {
    int lane = Lane.of(job, hasTurn, txn.now());
    if (lane != job.lane) {
      var entry = Line.entry(job.sequence);
      if (job.lane != Lane.NONE) {
        state.lanes.set(job.lane, state.line(job.lane).remove(txn, entry));
        state.count(job.lane, -1);
      }
      state.line(lane).add(txn, entry);
      state.lanes.set(lane);
      state.count(lane, 1);
      job.lane = lane;
    }
    long dueAt = nextChangeOf(job);
    if (dueAt != job.dueAt) {
      var due = state.line(Lane.DUE);
      if (job.dueAt != JobRequest.NEVER) {
        due.remove(txn, Line.entry(job.dueAt, job.sequence));
      }
      if (dueAt != JobRequest.NEVER) {
        due.add(txn, Line.entry(dueAt, job.sequence));
        wakeBy(dueAt);
      }
      job.dueAt = dueAt;
    }
    txn.put(Job.SPACE, job.sequence, job);
  }

  private long nextChangeOf(Job job) {
    long expiry = job.request.expiresAt();
    return switch (job.status) {
      case READY -> job.availableAt > txn.now() ? Math.min(job.availableAt, expiry) : expiry;
      case LEASED -> job.hasLiveLease(txn.now()) || job.isOnLastAttempt() ? job.leaseUntil : expiry;
      case COMPLETED, DEAD_LETTER, CANCELLED, EXPIRED -> JobRequest.NEVER;
    };
  }

  /** Does to the job what the passing of time has called for. */
  Job settle(Job job) {
    if (job.dueAt > txn.now()) {
      return job;
    }
    if (job.request.expiresAt() <= txn.now()) {
      job.status = Status.EXPIRED;
      return store(job, "job.expired");
    }
    if (job.status == Status.LEASED && job.isOnLastAttempt()) {
      job.status = Status.DEAD_LETTER;
      return store(job, "job.exhausted");
    }
    changed = true;
    var key = job.request.orderingKey();
    file(job, key == null || passTurn(job, state.lineOf(key)));
    return job;
  }

  /** Settles up to so many due jobs, and returns whether that was all of them. */
  boolean settle(int most) {
    if (state.wakeAt > txn.now()) {
      return true;
    }
    var due = state.line(Lane.DUE);
    var first = due.first(txn);
    for (int left = most; left > 0 && first != null && Line.timeOf(first) <= txn.now(); left--) {
      settle(Job.at(txn, Line.sequenceOf(first)));
      first = due.first(txn);
    }
    changed = true;
    setTimer(first == null ? JobRequest.NEVER : Line.timeOf(first));
    return state.wakeAt > txn.now();
  }

  /**
   * Leases the next job, if there is one. The queue must be settled. 0 asks for the job's own
   * lease.
   */
  @Nullable Job claim(boolean pushed, Bytes worker, long leaseMillis) {
    int lane = state.topLane(pushed);
    if (lane < 0 || !state.admitsClaim(txn.now())) {
      return null;
    }
    var job = Job.at(txn, Math.min(firstIn(lane), firstIn(lane ^ Lane.LAPSED_BIT)));
    state.countClaim(txn.now());
    job.status = Status.LEASED;
    job.attempt++;
    job.generation++;
    job.worker = worker;
    job.claimedIn = txn.revision();
    return lease(job, leaseMillis, "job.claimed");
  }

  Job lease(Job job, long leaseMillis, String event) {
    job.leaseUntil = txn.now() + (leaseMillis == 0 ? job.request.leaseMillis() : leaseMillis);
    return store(job, event);
  }

  private long firstIn(int lane) {
    return state.lanes.get(lane)
        ? Line.sequenceOf(requireNonNull(state.line(lane).first(txn)))
        : Long.MAX_VALUE;
  }

  private void wakeBy(long time) {
    if (time < state.wakeAt) {
      setTimer(time);
    }
  }

  private void setTimer(long time) {
    // A timer in the past would send the next sweep over the tombstones of all those since.
    long wakeAt = Math.max(time, txn.now());
    txn.reschedule(WAKE, name, state.wakeAt, wakeAt);
    state.wakeAt = wakeAt;
  }

  private void save() {
    boolean open = state.admitsClaim(txn.now());
    boolean pulls = state.topLane(false) >= 0;
    boolean pushes = state.topLane(true) >= 0;
    if (open && pulls) {
      txn.announce(claimable(txn.scope(), name, false));
    }
    if (open && pushes) {
      txn.announce(claimable(txn.scope(), name, true));
    }
    if ((pulls || pushes) && state.isRateSpent(txn.now())) {
      wakeBy(state.windowEnd());
    }
    if (pushes != state.pushing) {
      state.pushing = pushes;
      Deliveries.mark(txn, name, pushes);
    }
    state.save(txn, name);
  }
}
