package dev.skerry.features.jobs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Failure;
import dev.skerry.features.json.JsonText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random histories of the job actions must answer as {@link JobModel} does. The clock moves in
 * whole seconds, so deadlines are often met exactly and nothing is ever only about to happen.
 */
class JobModelTest extends JobsFixture {
  private static final List<String> QUEUES = List.of("a", "a", "a", "b");
  private static final List<String> STATUSES =
      List.of("ready", "leased", "completed", "dead_letter", "cancelled", "expired");

  private final JobModel model = new JobModel();
  private final Random random = new Random();
  private final Set<String> receipts = new HashSet<>();
  private int ids;

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void everyAnswerIsTheModels(long seed) {
    random.setSeed(seed);
    model.now = now();
    retain();
    for (int step = 0; step < 1200; step++) {
      try {
        if (step % 400 == 100) {
          enqueueMany(400);
        }
        act();
        if (model.settle()) {
          advance(0);
        }
        if (step % 100 == 99) {
          compareEverything();
        }
      } catch (AssertionError | CompletionException e) {
        throw new AssertionError("seed %d, step %d: %s".formatted(seed, step, e), e);
      }
    }
  }

  private void act() {
    switch (Integer.valueOf(random.nextInt(200))) {
      case Integer roll when roll < 25 -> enqueue();
      case Integer roll when roll < 30 -> pick(_ -> true).ifPresent(this::enqueueAgain);
      case Integer roll when roll < 60 -> claim();
      case Integer roll when roll < 110 -> pickMostly("leased").ifPresent(this::report);
      case Integer roll when roll < 114 -> finishManyAndClaim();
      case Integer roll when roll < 124 -> pick(_ -> true).ifPresent(this::cancel);
      case Integer roll when roll < 140 -> pickMostly("dead_letter").ifPresent(this::retry);
      case Integer roll when roll < 144 -> pause();
      case Integer roll when roll < 150 -> configure();
      case Integer roll when roll < 165 -> compareList();
      case Integer roll when roll < 175 -> compareStats(oneOf(QUEUES));
      case Integer roll when roll < 180 -> failTransaction();
      case Integer roll when roll < 181 -> engine.restart();
      case Integer roll when roll < 183 -> retain();
      default -> tick();
    }
  }

  private <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  private long seconds(int least, int most) {
    return 1000L * random.nextInt(least, most + 1);
  }

  private Optional<JobModel.Item> pick(Predicate<JobModel.Item> wanted) {
    var found = model.jobs.values().stream().filter(wanted).toList();
    return found.isEmpty() ? Optional.empty() : Optional.of(oneOf(found));
  }

  private Optional<JobModel.Item> pickMostly(String status) {
    return pick(oneIn(8) ? _ -> true : job -> job.is(status));
  }

  private void tick() {
    long millis = oneIn(10) ? seconds(10, 40) : seconds(1, 2);
    model.now += millis;
    advance(millis);
  }

  private void retain() {
    model.retentionMillis = seconds(60, 90);
    call("scope.configure", "{'terminal_job_retention_ms':%d}".formatted(model.retentionMillis));
  }

  private JobModel.Item invent(String id) {
    var job = new JobModel.Item();
    job.id = id;
    job.queue = oneOf(QUEUES);
    job.priority = oneOf(List.of(0, 0, 0, 0, 1, 1000));
    job.maxAttempts = random.nextInt(1, 4);
    job.leaseMillis = seconds(1, 8);
    job.availableAt = model.now;
    var input =
        new StringBuilder(
            "{'id':'%s','queue':'%s','priority':%d,'max_attempts':%d,'lease_ms':%d,'payload':'%s'"
                .formatted(
                    id,
                    job.queue,
                    job.priority,
                    job.maxAttempts,
                    job.leaseMillis,
                    id.repeat(oneIn(20) ? 600 : 1)));
    if (oneIn(3)) {
      job.availableAt += seconds(-2, 20);
      input.append(",'available_at_ms':").append(job.availableAt);
    }
    if (oneIn(4)) {
      job.expiresAt = Math.max(model.now, job.availableAt) + seconds(1, 30);
      input.append(",'expires_at_ms':").append(job.expiresAt);
    }
    if (oneIn(2)) {
      job.key = oneIn(2) ? "busy" : "k" + random.nextInt(12);
      input.append(",'ordering_key':'").append(job.key).append('\'');
    }
    if (oneIn(5)) {
      job.http = true;
      input.append(",'delivery':{'url':'http://receiver.invalid/'}");
    }
    job.input = input + "}";
    return job;
  }

  /** Now and then under an old id, which is free only if its job has aged out. */
  private void enqueue() {
    var job = invent("j" + (oneIn(3) ? random.nextInt(++ids) : ids++));
    var existing = model.jobs.get(job.id);
    if (existing == null) {
      model.add(job);
      compare(job, call("job.enqueue", job.input));
    } else if (!existing.input.equals(job.input)) {
      assertRefused(Failure.Code.CONFLICT, "job.enqueue", job.input);
    }
  }

  private void enqueueAgain(JobModel.Item job) {
    compare(job, call("job.enqueue", job.input));
  }

  private void enqueueMany(int count) {
    var jobs = Stream.generate(() -> invent("j" + ids++)).limit(count).toList();
    jobs.forEach(model::add);
    call(
        "transaction",
        transaction(jobs.stream().map(job -> command("job.enqueue", job.input)).toList()));
  }

  private void claim() {
    var queue = oneOf(QUEUES);
    boolean http = oneIn(4);
    long lease = oneIn(3) ? seconds(1, 20) : 0;
    var fields =
        "{'queue':'%s','worker':'w','delivery_mode':'%s'".formatted(queue, http ? "http" : "pull")
            + leaseField(lease);
    if (oneIn(3)) {
      int limit = oneIn(5) ? 80 : random.nextInt(1, 6);
      var answer = call("job.claim_batch", fields + ",'limit':" + limit + "}");
      compareClaims(model.claim(queue, http, limit, lease), list(answer, "claims"));
    } else {
      var answer = call("job.claim", fields + "}");
      compareClaims(
          model.claim(queue, http, 1, lease),
          member(answer, "job").is(JsonText.Type.NULL) ? List.of() : List.of(answer));
    }
  }

  private static String leaseField(long lease) {
    return lease == 0 ? "" : ",'lease_ms':" + lease;
  }

  private void compareClaims(List<JobModel.Item> expected, List<JsonText> claims) {
    compareAll(expected, claims.stream().map(claim -> member(claim, "job")).toList());
    for (int at = 0; at < claims.size(); at++) {
      expected.get(at).receipt = text(claims.get(at), "receipt");
      assertTrue(receipts.add(expected.get(at).receipt), "a receipt was given out twice");
    }
  }

  private static String receiptFields(JobModel.Item job) {
    return "{'id':'%s','receipt':'%s'".formatted(job.id, job.receipt);
  }

  private void report(JobModel.Item job) {
    var action = oneOf(List.of("job.heartbeat", "job.ack", "job.nack", "job.nack"));
    var fields = receiptFields(job);
    if (job.is("completed") && action.equals("job.ack")) {
      compare(job, call(action, fields + "}"));
    } else if (!job.isHeld(model.now)) {
      assertRefused(Failure.Code.CONFLICT, action, fields + "}");
    } else if (action.equals("job.heartbeat")) {
      long lease = oneIn(2) ? seconds(1, 20) : 0;
      model.lease(job, lease);
      compare(job, call(action, fields + leaseField(lease) + "}"));
    } else if (action.equals("job.ack")) {
      model.change(job, "completed");
      compare(job, call(action, fields + "}"));
    } else {
      nack(job);
    }
  }

  private void nack(JobModel.Item job) {
    boolean retryable = !oneIn(4);
    long delay = seconds(0, 3);
    var payload = receiptFields(job) + ",'retryable':%b,'delay_ms':%d}".formatted(retryable, delay);
    if (retryable && job.attempt < job.maxAttempts) {
      job.availableAt = model.now + delay;
      model.change(job, "ready");
    } else {
      model.change(job, "dead_letter");
    }
    compare(job, call("job.nack", payload));
  }

  /** The claim must see the turns and the room that the same transaction has freed. */
  private void finishManyAndClaim() {
    var commands = new ArrayList<String>();
    for (var job : model.in("a").filter(held -> held.isHeld(model.now) && !oneIn(4)).toList()) {
      commands.add(command("job.ack", receiptFields(job) + "}"));
      model.change(job, "completed");
    }
    commands.add(command("job.claim_batch", "{'queue':'a','worker':'w','limit':50}"));
    var results = list(call("transaction", transaction(commands)), "results");
    compareClaims(model.claim("a", false, 50, 0), list(results.getLast(), "claims"));
  }

  private void cancel(JobModel.Item job) {
    var payload = "{'id':'" + job.id + "'}";
    if (job.is("completed")) {
      assertRefused(Failure.Code.CONFLICT, "job.cancel", payload);
    } else {
      model.change(job, "cancelled");
      compare(job, call("job.cancel", payload));
    }
  }

  private void retry(JobModel.Item job) {
    var payload = "{'id':'" + job.id + "'}";
    if (job.is("dead_letter")) {
      job.attempt = 0;
      job.availableAt = model.now;
      model.change(job, "ready");
      compare(job, call("job.retry", payload));
    } else {
      assertRefused(Failure.Code.CONFLICT, "job.retry", payload);
    }
  }

  private void pause() {
    var queue = oneOf(QUEUES);
    boolean paused = oneIn(4);
    model.limitsOf(queue).paused = paused;
    call(paused ? "job.pause" : "job.resume", "{'queue':'" + queue + "'}");
  }

  private void configure() {
    var queue = oneOf(QUEUES);
    var limits = model.limitsOf(queue);
    int limit = oneIn(3) ? random.nextInt(1, 40) : 0;
    String setting;
    if (oneIn(2)) {
      limits.maxLeased = limit;
      setting = "'max_leased':" + (limit == 0 ? "null" : "" + limit);
    } else {
      long window = limit == 0 ? 0 : seconds(2, 3);
      if (window != limits.windowMillis) {
        limits.claimTimes.clear();
      }
      limits.rate = limit;
      limits.windowMillis = window;
      setting =
          limit == 0
              ? "'rate':null"
              : "'rate':{'limit':%d,'window_ms':%d}".formatted(limit, window);
    }
    call("queue.configure", "{'queue':'%s',%s}".formatted(queue, setting));
  }

  private void failTransaction() {
    var commands = new ArrayList<String>();
    for (int count = random.nextInt(50); count > 0; count--) {
      commands.add(command("job.enqueue", invent("undone" + count).input));
    }
    commands.add(command("job.claim_batch", "{'queue':'a','worker':'w','limit':40}"));
    pick(JobModel.Item::isUnfinished)
        .ifPresent(job -> commands.add(command("job.cancel", "{'id':'" + job.id + "'}")));
    commands.add(command("job.pause", "{'queue':'a'}"));
    commands.add(command("job.get", "{'id':'absent'}"));
    assertRefused(Failure.Code.NOT_FOUND, "transaction", transaction(commands));
  }

  private void compareList() {
    var queue = oneIn(2) ? oneOf(QUEUES) : "";
    var status = oneIn(3) ? "" : oneOf(STATUSES);
    long after = oneIn(2) ? 0 : pick(_ -> true).map(job -> job.sequence).orElse(0L);
    int limit = oneOf(List.of(1, 7, 33, 100));
    var payload =
        "{'after':%d,'limit':%d".formatted(after, limit)
            + (queue.isEmpty() ? "" : ",'queue':'" + queue + "'")
            + (status.isEmpty() ? "" : ",'status':'" + status + "'");
    compareAll(
        (queue.isEmpty() ? model.jobs.values().stream() : model.in(queue))
            .filter(job -> job.sequence > after && (status.isEmpty() || job.is(status)))
            .limit(limit)
            .toList(),
        list(call("job.list", payload + "}"), "jobs"));
  }

  private void compareStats(String queue) {
    var stats = list(call("queue.stats", "{'queue':'" + queue + "'}"), "queues").getFirst();
    for (var status : STATUSES) {
      assertEquals(
          model.in(queue).filter(job -> job.is(status)).count(),
          number(member(stats, "counts"), status),
          status);
    }
    assertEquals(JsonText.of(model.limitsOf(queue).paused), member(stats, "paused"));
    var claimable = model.claimable(queue);
    assertEquals(
        claimable.isEmpty() ? 0 : model.now - claimable.getFirst().createdAt,
        number(stats, "oldest_ready_ms"));
  }

  private void compareEverything() {
    compareAll(
        model.jobs.values().stream().limit(1000).toList(),
        list(call("job.list", "{'limit':1000}"), "jobs"));
    QUEUES.stream().distinct().forEach(this::compareStats);
    assertEquals(model.events, number(call("scope.stats", "{}"), "event_sequence"));
  }

  private static void compareAll(List<JobModel.Item> expected, List<JsonText> actual) {
    assertEquals(
        expected.stream().map(job -> job.id).toList(),
        actual.stream().map(job -> text(job, "id")).toList());
    for (int at = 0; at < actual.size(); at++) {
      compare(expected.get(at), actual.get(at));
    }
  }

  private static void compare(JobModel.Item job, JsonText actual) {
    assertEquals(job.status, text(actual, "status"), job.id);
    assertEquals(member(json(job.input), "payload"), member(actual, "payload"), job.id);
    Map.of(
            "sequence", job.sequence,
            "attempt", job.attempt,
            "generation", job.generation,
            "created_at_ms", job.createdAt,
            "updated_at_ms", job.updatedAt,
            "available_at_ms", job.availableAt,
            "lease_ms", job.leaseMillis)
        .forEach((name, value) -> assertEquals(value, number(actual, name), job.id + " " + name));
    if (job.generation > 0) {
      assertEquals(job.leaseUntil, number(actual, "lease_until_ms"), job.id);
    }
  }
}
