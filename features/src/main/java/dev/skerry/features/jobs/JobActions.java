package dev.skerry.features.jobs;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Grants;
import dev.skerry.features.commands.Guard;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@code job.*} and {@code document.commit}. */
public final class JobActions {
  static final Guard WRITER =
      (grants, payload) -> grants.require(Grants.Permission.WRITE, resourceOf(queueIn(payload)));

  /** For a read of one queue or, if it names none, of all. */
  static final Guard READER =
      (grants, payload) ->
          grants.require(
              Grants.Permission.READ, payload.has("queue") ? resourceOf(queueIn(payload)) : "*");

  private JobActions() {}

  public static void register(Actions actions, Receivers receivers) {
    actions.write(
        "job.enqueue",
        WRITER,
        payload -> {
          var request = JobRequest.of(payload);
          receivers.admit(request);
          return txn -> Jobs.findOrMake(txn, request).describe(txn);
        });
    actions.write("document.commit", (_, _) -> {}, payload -> commit(actions, payload));
    actions.add("job.claim", WRITER, payload -> Claim.of(payload, false));
    actions.add("job.claim_batch", WRITER, payload -> Claim.of(payload, true));
    actions.lookUp(
        "job.get",
        (grants, _) -> grants.require(Grants.Permission.READ),
        payload -> {
          var finder = finderOf(payload, Grants.Permission.READ);
          return rows -> finder.apply(rows).describe(rows);
        });
    actions.scan("job.list", READER, payload -> JobListing.of(payload)::run);
    onJob(
        actions,
        "job.heartbeat",
        payload -> {
          var receipt = receiptIn(payload);
          long lease = JobRequest.leaseIn(payload, 0);
          return (txn, job) -> Jobs.heartbeat(txn, job, receipt, lease);
        });
    onJob(
        actions,
        "job.ack",
        payload -> {
          var receipt = receiptIn(payload);
          var error = errorIn(payload);
          return (txn, job) -> Jobs.ack(txn, job, receipt, payload.optional("result"), error);
        });
    onJob(
        actions,
        "job.nack",
        payload -> {
          var receipt = receiptIn(payload);
          var nack =
              new Jobs.Nack(
                  payload.flag("retryable", true),
                  payload.number("delay_ms", 0, 86_400_000, Jobs.BACKOFF),
                  payload.optional("result"),
                  errorIn(payload));
          return (txn, job) -> Jobs.nack(txn, job, receipt, nack);
        });
    onJob(actions, "job.cancel", _ -> Jobs::cancel);
    onJob(actions, "job.retry", _ -> Jobs::retry);
    QueueActions.register(actions);
  }

  /** Each half is prepared as an action of its own, and so meets its own guard. */
  private static Function<Txn, JsonText> commit(Actions actions, Payload payload) {
    var put = actions.prepare("document.put", payload.object("document"));
    var enqueue = actions.prepare("job.enqueue", payload.object("job"));
    return txn ->
        JsonBuilder.object().put("document", put.runIn(txn)).put("job", enqueue.runIn(txn)).build();
  }

  private static void onJob(
      Actions actions, String name, Function<Payload, BiFunction<Txn, Job, Job>> parser) {
    actions.drain(
        name,
        (grants, _) -> grants.require(Grants.Permission.WRITE),
        payload -> {
          var finder = finderOf(payload, Grants.Permission.WRITE);
          var change = parser.apply(payload);
          boolean quiet = payload.flag("quiet", false);
          return txn -> {
            var job = change.apply(txn, finder.apply(txn));
            return quiet
                ? JsonBuilder.object()
                    .put("id", job.request.id())
                    .put("status", job.status.label())
                    .build()
                : job.describe(txn);
          };
        });
  }

  /** Only the stored job can say which queue the caller needs. */
  private static Function<Rows, Job> finderOf(Payload payload, Grants.Permission permission) {
    var id = payload.text("id", JobRequest.NAME_BYTES);
    return rows -> {
      var job = Job.find(rows, id).orElseThrow(JobActions::notFound);
      payload.sender().require(permission, resourceOf(job.request.queue()));
      return job;
    };
  }

  static Failure notFound() {
    return new Failure(Failure.Code.NOT_FOUND, "there is no such job");
  }

  static Bytes queueIn(Payload payload) {
    return payload.text("queue", JobRequest.NAME_BYTES);
  }

  private static String resourceOf(Bytes queue) {
    return "queue:" + queue;
  }

  private static Bytes receiptIn(Payload payload) {
    return payload.text("receipt", JobRequest.NAME_BYTES);
  }

  private static @Nullable JsonText errorIn(Payload payload) {
    var error = payload.optional("error");
    if (error != null) {
      var _ = Payload.string("error", error);
    }
    return error;
  }
}
