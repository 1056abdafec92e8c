package dev.skerry.features.jobs;

/**
 * The numbers of a queue's lines. Every job is in exactly one lane, so a claim looks only at jobs
 * that it may take. The first six hold, by status, the jobs that cannot be claimed.
 */
final class Lane {
  static final int LIVE_LEASES = Status.LEASED.number();

  /** Lapsed leases that wait for their ordering key. */
  static final int LAPSED = 6;

  /** Not a lane: when each job next changes by itself. */
  static final int DUE = 7;

  /** Not a lane: the unfinished jobs of one ordering key. */
  static final int KEYED = 8;

  static final int NONE = 9;

  /** From here on: the priority, then a bit for a lapsed lease, then a bit for HTTP. */
  static final int FIRST_CLAIMABLE = 12;

  static final int LAPSED_BIT = 2;

  private Lane() {}

  static int of(Job job, boolean hasTurn, long now) {
    boolean lapsed = job.status == Status.LEASED && !job.hasLiveLease(now);
    if (hasTurn && (lapsed || (job.status == Status.READY && job.availableAt <= now))) {
      return FIRST_CLAIMABLE
          + 4 * job.request.priority()
          + (lapsed ? LAPSED_BIT : 0)
          + (job.request.pushed() ? 1 : 0);
    }
    return lapsed ? LAPSED : job.status.number();
  }

  static boolean isPushed(int claimable) {
    return (claimable & 1) != 0;
  }

  static Status statusOf(int lane) {
    if (lane < LAPSED) {
      return Status.ALL.get(lane);
    }
    return lane == LAPSED || (lane & LAPSED_BIT) != 0 ? Status.LEASED : Status.READY;
  }
}
