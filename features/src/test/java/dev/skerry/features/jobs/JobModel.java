package dev.skerry.features.jobs;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The rules for jobs, kept as one list that every question searches. */
final class JobModel {
  static final long NEVER = Long.MAX_VALUE;

  static final class Item {
    String id = "";
    String queue = "";
    String input = "";
    String key = "";
    String status = "ready";
    String receipt = "none";
    boolean http;
    int priority;
    int maxAttempts;
    long leaseMillis;
    long sequence;
    long attempt;
    long generation;
    long createdAt;
    long updatedAt;
    long availableAt;
    long expiresAt = NEVER;
    long leaseUntil;

    boolean is(String wanted) {
      return status.equals(wanted);
    }

    boolean isUnfinished() {
      return is("ready") || is("leased");
    }

    boolean isHeld(long now) {
      return is("leased") && leaseUntil > now;
    }
  }

  /** A limit of 0 is none. */
  static final class Limits {
    boolean paused;
    int maxLeased;
    int rate;
    long windowMillis;
    final List<Long> claimTimes = new ArrayList<>();
  }

  /** In order of sequence. */
  final Map<String, Item> jobs = new LinkedHashMap<>();

  long now;
  long events;
  long retentionMillis = 604_800_000;
  private final Map<String, Limits> limits = new HashMap<>();
  private long lastSequence;

  Limits limitsOf(String queue) {
    return limits.computeIfAbsent(queue, _ -> new Limits());
  }

  Stream<Item> in(String queue) {
    return jobs.values().stream().filter(job -> job.queue.equals(queue));
  }

  void add(Item job) {
    job.sequence = ++lastSequence;
    job.createdAt = now;
    jobs.put(job.id, job);
    change(job, "ready");
  }

  void change(Item job, String status) {
    job.status = status;
    job.updatedAt = now;
    events++;
  }

  /** Does what time alone does, and returns whether that was anything. */
  boolean settle() {
    long before = events;
    for (var job : jobs.values()) {
      if (job.isUnfinished() && !job.isHeld(now)) {
        if (job.expiresAt <= now) {
          change(job, "expired");
        } else if (job.is("leased") && job.attempt == job.maxAttempts) {
          change(job, "dead_letter");
        }
      }
    }
    return jobs.values().removeIf(this::hasAgedOut) || events != before;
  }

  private boolean hasAgedOut(Item job) {
    return !job.isUnfinished() && !job.is("dead_letter") && job.updatedAt + retentionMillis <= now;
  }

  /** In order of sequence, whatever the queue's limits. */
  List<Item> claimable(String queue) {
    var taken = new HashSet<String>();
    in(queue).filter(job -> job.isHeld(now)).forEach(job -> taken.add(job.key));
    var found = new ArrayList<Item>();
    for (var job : in(queue).filter(Item::isUnfinished).toList()) {
      boolean hasTurn = job.key.isEmpty() || taken.add(job.key);
      if (hasTurn && !job.isHeld(now) && job.availableAt <= now) {
        found.add(job);
      }
    }
    return found;
  }

  /** A lease of 0 is the job's own. */
  List<Item> claim(String queue, boolean http, int most, long leaseMillis) {
    var claimed =
        claimable(queue).stream()
            .filter(job -> job.http == http)
            .sorted(Comparator.comparingInt(job -> -job.priority))
            .limit(Math.clamp(room(queue), 0, most))
            .toList();
    for (var job : claimed) {
      job.attempt++;
      job.generation++;
      lease(job, leaseMillis);
      limitsOf(queue).claimTimes.add(now);
    }
    return claimed;
  }

  void lease(Item job, long leaseMillis) {
    job.leaseUntil = now + (leaseMillis == 0 ? job.leaseMillis : leaseMillis);
    change(job, "leased");
  }

  private long room(String queue) {
    var set = limitsOf(queue);
    long room = set.paused ? 0 : Long.MAX_VALUE;
    if (set.maxLeased > 0) {
      room = Math.min(room, set.maxLeased - in(queue).filter(job -> job.isHeld(now)).count());
    }
    if (set.rate > 0) {
      set.claimTimes.removeIf(time -> time / set.windowMillis != now / set.windowMillis);
      room = Math.min(room, set.rate - set.claimTimes.size());
    }
    return room;
  }
}
