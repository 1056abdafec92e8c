package dev.skerry.engine.shard;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Command;
import dev.skerry.engine.Failure;
import dev.skerry.engine.Scope;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A command on its way through a shard. Its futures complete on the writer: do little there. */
public final class Submission<R> {
  private static final int OVERHEAD_BYTES = 256;

  final Scope scope;
  final Command<R> command;
  final long heldBytes;
  private final AtomicBoolean claimed = new AtomicBoolean();
  private final CompletableFuture<Optional<R>> taken = new CompletableFuture<>();
  private final CompletableFuture<R> settled = new CompletableFuture<>();
  private @Nullable R result;
  private @Nullable Failure refusal;
  private @Nullable AtomicLong account;
  private boolean wrote;

  Submission(Scope scope, Command<R> command) {
    this.scope = scope;
    this.command = command;
    heldBytes = Math.min(command.heldBytes() + OVERHEAD_BYTES, Inbox.MAX_COMMAND_BYTES);
  }

  /** The result or the {@link Failure}, once all that the command wrote or saw is durable. */
  public CompletableFuture<R> settled() {
    return settled;
  }

  /**
   * The result as soon as the command has run, or nothing if it was refused. It is not durable, so
   * reveal no more of it than its write id.
   */
  public CompletableFuture<Optional<R>> taken() {
    return taken;
  }

  /** Refuses the command, if the writer has not reached it. Any thread may call this. */
  public boolean withdraw(Failure reason) {
    boolean unclaimed = claim();
    if (unclaimed) {
      fail(reason);
    }
    return unclaimed;
  }

  void holdIn(AtomicLong bytes) {
    account = bytes;
    bytes.addAndGet(heldBytes);
  }

  private void release() {
    requireNonNull(account).addAndGet(-heldBytes);
  }

  boolean claim() {
    return claimed.compareAndSet(false, true);
  }

  void run(BatchTxn txn) {
    try {
      result = txn.execute(command);
      wrote = txn.wrote();
    } catch (Failure failure) {
      refusal = failure;
    }
  }

  void announceTaken() {
    taken.complete(Optional.ofNullable(result));
  }

  void commit() {
    release();
    if (refusal == null) {
      settled.complete(requireNonNull(result));
    } else {
      settled.completeExceptionally(refusal);
    }
  }

  /** A command that wrote nothing is safe to repeat, whatever became of its batch. */
  void lose(Failure fate) {
    fail(wrote ? fate : Writer.notWritable());
  }

  private void fail(Failure failure) {
    release();
    taken.complete(Optional.empty());
    settled.completeExceptionally(failure);
  }
}
