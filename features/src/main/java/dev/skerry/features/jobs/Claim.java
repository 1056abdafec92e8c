package dev.skerry.features.jobs;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Notice;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.Optional;

/** {@code job.claim}, or with {@code batch} {@code job.claim_batch}. */
record Claim(
    Bytes queue,
    Bytes worker,
    long leaseMillis,
    boolean pushed,
    int limit,
    boolean batch,
    long waitMillis)
    implements Step.Poll {
  /** A transaction cannot step aside for other commands, so it does more at once. */
  private static final int SETTLED_IN_A_TRANSACTION = 10_000;

  private static final JsonText NO_JOB = JsonText.literal("{\"job\":null}");
  private static final JsonText NO_CLAIMS = JsonText.literal("{\"claims\":[]}");

  static Claim of(Payload payload, boolean batch) {
    if (batch) {
      payload.only("queue", "worker", "lease_ms", "delivery_mode", "wait_ms", "limit");
    }
    return new Claim(
        JobActions.queueIn(payload),
        payload.text("worker", JobRequest.NAME_BYTES),
        JobRequest.leaseIn(payload, 0),
        payload.hasValue("delivery_mode")
            && payload.choice("delivery_mode", "pull", "http").equals("http"),
        batch ? (int) payload.number("limit", 1, 1000) : 1,
        batch,
        payload.number("wait_ms", 0, 60_000, 0));
  }

  @Override
  public Optional<JsonText> attempt(Txn txn) {
    return JobQueue.open(
        txn,
        queue,
        open -> open.settle(JobQueue.SETTLED_AT_ONCE) ? take(txn, open) : Optional.empty());
  }

  @Override
  public JsonText runIn(Txn txn) {
    if (!JobQueue.open(txn, queue, open -> open.settle(SETTLED_IN_A_TRANSACTION))) {
      throw new Failure(
          Failure.Code.OVERLOADED, "very many of the queue's jobs have just come due; retry");
    }
    return attempt(txn).orElse(nothing());
  }

  private Optional<JsonText> take(Txn txn, JobQueue open) {
    var job = open.claim(pushed, worker, leaseMillis);
    if (job == null) {
      return Optional.empty();
    }
    var answer = batch ? JsonBuilder.object().name("claims").open('[') : new JsonBuilder();
    for (int count = 1; job != null; count++) {
      answer.open('{').put("job", job.describe(txn)).put("receipt", job.receipt()).close('}');
      boolean full = count == limit || answer.length() > Actions.MAX_RESULT_BYTES;
      job = full ? null : open.claim(pushed, worker, leaseMillis);
    }
    return Optional.of(batch ? answer.close(']').build() : new JsonText(answer.written()));
  }

  @Override
  public boolean isBehind(Rows rows) {
    return QueueState.of(rows, queue).wakeAt <= rows.now();
  }

  @Override
  public Notice notice(Scope scope) {
    return JobQueue.claimable(scope, queue, pushed);
  }

  @Override
  public JsonText nothing() {
    return batch ? NO_CLAIMS : NO_JOB;
  }
}
