package dev.skerry.features.jobs;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import java.util.Arrays;
import java.util.BitSet;

/** A queue's one row. Only a {@link JobQueue} changes it, and saves it in the same command. */
final class QueueState {
  private static final int ROW_BYTES = 48;

  static final KeySpace<Bytes, QueueState> SPACE =
      new KeySpace<>(
          35,
          KeySpace.Kind.UNMETERED,
          Codec.RAW,
          new Codec<>((out, state) -> state.write(out), QueueState::read));

  /** The sequence of its first job, which stands for its name in keys; 0 before it has had one. */
  long number;

  boolean paused;

  // Limits; 0 is none.
  long maxLeased;
  long rateLimit;
  long rateWindow;

  long windowStart;
  long claimsInWindow;
  long liveLeases;

  /** When its timer is set for, which is no later than anything in it is due. */
  long wakeAt = JobRequest.NEVER;

  /** Whether it is among {@link Deliveries#WAITING}. */
  boolean pushing;

  final long[] counts = new long[Status.ALL.size()];

  /** The lanes that hold a job. */
  BitSet lanes = new BitSet();

  private boolean charged;

  static QueueState of(Rows rows, Bytes name) {
    return rows.get(SPACE, name).orElseGet(QueueState::new);
  }

  /** Until it has had a job, a queue is kept and charged for only while it has a setting. */
  void save(Txn txn, Bytes name) {
    boolean settingsOnly = number == 0 && (paused || maxLeased != 0 || rateLimit != 0);
    if (settingsOnly != charged) {
      txn.charge((settingsOnly ? 1L : -1L) * (name.length() + ROW_BYTES));
    }
    if (number != 0 || settingsOnly) {
      txn.put(SPACE, name, this);
    } else if (charged) {
      txn.delete(SPACE, name);
    }
    charged = settingsOnly;
  }

  Line line(int lane) {
    return new Line(nameOf(lane).toBytes(), lane == Lane.DUE);
  }

  Line lineOf(Bytes orderingKey) {
    return new Line(nameOf(Lane.KEYED).sized(orderingKey).toBytes(), false);
  }

  private Encoder nameOf(int lane) {
    return new Encoder(16).unsigned(number).unsigned(lane);
  }

  /** The highest lane with a job for this kind of claim, or -1. */
  int topLane(boolean pushed) {
    int lane = lanes.length() - 1;
    while (lane >= Lane.FIRST_CLAIMABLE && Lane.isPushed(lane) != pushed) {
      lane = lanes.previousSetBit(lane - 1);
    }
    return lane >= Lane.FIRST_CLAIMABLE ? lane : -1;
  }

  boolean admitsClaim(long now) {
    return !paused && (maxLeased == 0 || liveLeases < maxLeased) && !isRateSpent(now);
  }

  boolean isRateSpent(long now) {
    return rateLimit != 0 && now < windowEnd() && claimsInWindow >= rateLimit;
  }

  long windowEnd() {
    return windowStart + rateWindow;
  }

  void limitRate(long limit, long window) {
    if (window != rateWindow) {
      windowStart = 0;
      claimsInWindow = 0;
    }
    rateLimit = limit;
    rateWindow = window;
  }

  void countClaim(long now) {
    if (rateLimit != 0) {
      claimsInWindow = now < windowEnd() ? claimsInWindow + 1 : 1;
      windowStart = now - now % rateWindow;
    }
  }

  /** Counts a job into a lane, or with -1 out of it. */
  void count(int lane, int change) {
    counts[Lane.statusOf(lane).number()] += change;
    liveLeases += lane == Lane.LIVE_LEASES ? change : 0;
  }

  private void write(Encoder out) {
    out.octet((paused ? 1 : 0) | (pushing ? 2 : 0)).unsigned(number).unsigned(maxLeased);
    out.unsigned(rateLimit).unsigned(rateWindow).unsigned(windowStart).unsigned(claimsInWindow);
    out.unsigned(liveLeases).unsigned(wakeAt);
    for (long count : counts) {
      out.unsigned(count);
    }
    out.raw(Bytes.of(lanes.toByteArray()));
  }

  private static QueueState read(Decoder in) {
    var state = new QueueState();

    int flags = in.octet();
    state.paused = (flags & 1) != 0;
    state.pushing = (flags & 2) != 0;
    state.number = in.unsigned();
    state.charged = state.number == 0;
    state.maxLeased = in.unsigned();
    state.rateLimit = in.unsigned();
    state.rateWindow = in.unsigned();
    state.windowStart = in.unsigned();
    state.claimsInWindow = in.unsigned();
    state.liveLeases = in.unsigned();
    state.wakeAt = in.unsigned();
    Arrays.setAll(state.counts, _ -> in.unsigned());
    state.lanes = BitSet.valueOf(in.rest().toArray());
    return state;
  }
}
