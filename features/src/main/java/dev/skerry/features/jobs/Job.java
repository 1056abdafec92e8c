package dev.skerry.features.jobs;

import static java.util.Objects.requireNonNullElse;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A stored job. Whoever changes one hands it to {@link JobQueue#store} in the same command. */
final class Job {
  /** A longer input has a row of its own, so that a change of state does not rewrite it. */
  private static final int INLINE_BYTES = 1024;

  /** About what a job's other rows take. */
  private static final int OVERHEAD_BYTES = 96;

  /** By sequence, so that the rows of one batch lie together. */
  static final KeySpace<Long, Job> SPACE =
      new KeySpace<>(
          30,
          KeySpace.Kind.UNMETERED,
          Codec.NUMBER,
          new Codec<>((out, job) -> job.write(out), Job::read));

  static final KeySpace<Bytes, Long> SEQUENCES =
      new KeySpace<>(31, KeySpace.Kind.UNMETERED, Codec.RAW, Codec.NUMBER);
  static final KeySpace<Long, Bytes> INPUTS =
      new KeySpace<>(32, KeySpace.Kind.UNMETERED, Codec.NUMBER, Codec.RAW);

  /** What attempts have reported, apart for the same reason. An empty text is none. */
  record Report(JsonText result, JsonText error) {
    static final Report NONE = new Report(new JsonText(Bytes.EMPTY), new JsonText(Bytes.EMPTY));
  }

  static final KeySpace<Long, Report> REPORTS =
      new KeySpace<>(
          42,
          KeySpace.Kind.METERED,
          Codec.NUMBER,
          new Codec<>(
              (out, report) -> out.sized(report.result.bytes()).raw(report.error.bytes()),
              in -> new Report(new JsonText(in.sized()), new JsonText(in.rest()))));

  final long sequence;
  final long createdAt;

  /** Its input may be missing: see {@link #whole}. */
  final JobRequest request;

  Status status = Status.READY;
  long attempt;
  long generation;
  long availableAt;
  long updatedAt;
  long leaseUntil;
  Bytes worker = Bytes.EMPTY;

  /** The revision of the latest claim, or 0 if there is no receipt. */
  long claimedIn;

  // Where the queue has filed it.
  int lane = Lane.NONE;
  long dueAt = JobRequest.NEVER;

  private boolean reported;

  private Job(long sequence, long createdAt, JobRequest request) {
    this.sequence = sequence;
    this.createdAt = createdAt;
    this.request = request;
  }

  static Job create(Txn txn, long sequence, JobRequest request) {
    var job = new Job(sequence, txn.now(), request);
    job.availableAt = request.availableAt() == JobRequest.NEVER ? txn.now() : request.availableAt();
    txn.put(SEQUENCES, request.id(), sequence);
    if (!job.holdsInput()) {
      txn.put(INPUTS, sequence, request.input().bytes());
    }
    txn.charge(weightOf(request));
    return job;
  }

  static Optional<Job> find(Rows rows, Bytes id) {
    return rows.get(SEQUENCES, id).map(sequence -> at(rows, sequence));
  }

  static Job at(Rows rows, long sequence) {
    return rows.get(SPACE, sequence).orElseThrow();
  }

  void erase(Txn txn) {
    txn.charge(-weightOf(whole(txn)));
    if (reported) {
      txn.delete(REPORTS, sequence);
    }
    txn.delete(SPACE, sequence);
    txn.delete(SEQUENCES, request.id());
    if (!holdsInput()) {
      txn.delete(INPUTS, sequence);
    }
  }

  private static long weightOf(JobRequest whole) {
    return OVERHEAD_BYTES + 2L * whole.id().length() + whole.input().length();
  }

  private boolean holdsInput() {
    return request.input().length() > 0 && request.input().length() <= INLINE_BYTES;
  }

  JobRequest whole(Rows rows) {
    return request.input().length() > 0
        ? request
        : request.withInput(new JsonText(rows.get(INPUTS, sequence).orElseThrow()));
  }

  /** Keeps what an attempt reported. Null leaves what an earlier one did. */
  void record(Txn txn, @Nullable JsonText newResult, @Nullable JsonText error) {
    if (newResult != null || error != null) {
      var old = report(txn);
      txn.put(
          REPORTS,
          sequence,
          new Report(
              requireNonNullElse(newResult, old.result), requireNonNullElse(error, old.error)));
      reported = true;
    }
  }

  private Report report(Rows rows) {
    return reported ? rows.get(REPORTS, sequence).orElseThrow() : Report.NONE;
  }

  /** No revision is given out twice, so neither is a receipt. */
  Bytes receipt() {
    return new Encoder(32)
        .unsigned(sequence)
        .unsigned(generation)
        .unsigned(claimedIn)
        .toBytes()
        .hex();
  }

  boolean hasReceipt(Bytes offered) {
    return claimedIn != 0 && receipt().equals(offered);
  }

  boolean hasLiveLease(long now) {
    return status == Status.LEASED && leaseUntil > now;
  }

  boolean isOnLastAttempt() {
    return attempt >= request.maxAttempts();
  }

  JsonText describe(Rows rows) {
    var whole = whole(rows);
    var out = new JsonBuilder(2 * whole.input().length() + 512).open('{');
    out.put("id", request.id())
        .put("queue", request.queue())
        .put("status", status.label())
        .put("payload", whole.payload())
        .put("sequence", sequence)
        .put("priority", request.priority())
        .put("attempt", attempt)
        .put("max_attempts", request.maxAttempts())
        .put("generation", generation)
        .put("lease_ms", request.leaseMillis())
        .put("available_at_ms", availableAt)
        .put("created_at_ms", createdAt)
        .put("updated_at_ms", updatedAt)
        .put("delivery", whole.delivery())
        .put("input", whole.input());
    out.name("ordering_key").stringOrNull(request.orderingKey());
    if (request.expiresAt() == JobRequest.NEVER) {
      out.put("expires_at_ms", JsonText.NULL);
    } else {
      out.put("expires_at_ms", request.expiresAt());
    }
    if (generation > 0) {
      out.name("receipt").stringOrNull(claimedIn == 0 ? null : receipt());
      out.put("worker", worker).put("lease_until_ms", leaseUntil);
    }
    if (status == Status.COMPLETED) {
      out.put("completed_at_ms", updatedAt);
    }
    var report = report(rows);
    if (report.result.length() > 0) {
      out.put("result", report.result);
    }
    if (report.error.length() > 0) {
      out.put("last_error", report.error);
    }
    return out.build();
  }

  private void write(Encoder out) {
    var key = request.orderingKey();
    out.octet(
        (request.pushed() ? 1 : 0)
            | (request.byAdmin() ? 2 : 0)
            | (key == null ? 0 : 4)
            | (reported ? 8 : 0));
    out.unsigned(sequence).unsigned(createdAt).sized(request.id()).sized(request.queue());
    out.unsigned(request.expiresAt()).unsigned(request.maxAttempts());
    out.unsigned(request.leaseMillis()).unsigned(request.priority());
    if (key != null) {
      out.sized(key);
    }
    out.sized(holdsInput() ? request.input().bytes() : Bytes.EMPTY);
    out.octet(status.number()).unsigned(attempt).unsigned(generation).unsigned(availableAt);
    out.unsigned(updatedAt).unsigned(leaseUntil).sized(worker).unsigned(claimedIn);
    out.unsigned(lane).unsigned(dueAt);
  }

  private static Job read(Decoder in) {
    int flags = in.octet();
    var job =
        new Job(
            in.unsigned(),
            in.unsigned(),
            new JobRequest(
                in.sized(),
                in.sized(),
                JobRequest.NEVER,
                in.unsigned(),
                (int) in.unsigned(),
                in.unsigned(),
                (int) in.unsigned(),
                (flags & 4) == 0 ? null : in.sized(),
                (flags & 1) != 0,
                (flags & 2) != 0,
                new JsonText(in.sized())));
    job.status = Status.ALL.get(in.octet());
    job.attempt = in.unsigned();
    job.generation = in.unsigned();
    job.availableAt = in.unsigned();
    job.updatedAt = in.unsigned();
    job.leaseUntil = in.unsigned();
    job.worker = in.sized();
    job.claimedIn = in.unsigned();
    job.lane = (int) in.unsigned();
    job.dueAt = in.unsigned();
    job.reported = (flags & 8) != 0;
    return job;
  }
}
