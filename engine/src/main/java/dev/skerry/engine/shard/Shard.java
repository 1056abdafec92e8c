package dev.skerry.engine.shard;

import dev.skerry.engine.Command;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.WriteId;
import dev.skerry.engine.log.CommitLog;
import dev.skerry.engine.store.Store;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A set of scopes with one writer. It owns its threads; the store and the log are the caller's. */
public final class Shard implements AutoCloseable {
  private final Writer writer;
  private final Thread thread;
  private final Reads reads;
  private final Watches watches;

  private Shard(Store store, CommitLog log, ShardSettings settings) {
    thread = Thread.ofPlatform().name("skerry-writer").daemon().unstarted(this::write);
    writer = new Writer(store, log, settings, () -> LockSupport.unpark(thread));
    reads = new Reads(store, log, writer.clock);
    watches = new Watches(store);
  }

  /**
   * Returns after the first attempt to open an epoch. If that fails, reads are served meanwhile.
   */
  public static Shard start(Store store, CommitLog log, ShardSettings settings) {
    var shard = new Shard(store, log, settings);
    shard.thread.start();
    shard.writer.firstAttempt.join();
    return shard;
  }

  /** Queues a command. Commands take effect in the order in which they were queued. */
  public <R> Submission<R> submit(Scope scope, Command<R> command) {
    var submission = new Submission<>(scope, command);
    writer.inbox.add(submission);
    LockSupport.unpark(thread);
    return submission;
  }

  public UUID database() {
    return reads.lookUp(Scope.SHARD, Rows::database).join();
  }

  public Reads reads() {
    return reads;
  }

  public Watches watches() {
    return watches;
  }

  public CompletableFuture<WriteStatus> statusOf(WriteId id) {
    var issued = writer.newestIssuedId();
    return reads.inspect(view -> Epochs.statusOf(id, issued, view));
  }

  /** Whether the shard has an open epoch. */
  public boolean isWriting() {
    return writer.isWriting();
  }

  public long queuedBytes() {
    return writer.inbox.heldBytes();
  }

  private void write() {
    while (true) {
      long idleMillis = writer.round();
      if (writer.inbox.isClosed() && writer.isDrained()) {
        return;
      }
      if (idleMillis > 0) {
        // Never for long, since the wall clock may jump forward meanwhile.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Math.min(idleMillis, 1000)));
      }
    }
  }

  /** Refuses new commands, and returns once those already queued are answered. */
  @Override
  public void close() {
    writer.inbox.close();
    LockSupport.unpark(thread);
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    reads.close();
  }
}
