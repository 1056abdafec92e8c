package dev.skerry.engine.testing;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.skerry.engine.Command;
import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.log.LocalLog;
import dev.skerry.engine.shard.Shard;
import dev.skerry.engine.shard.ShardSettings;
import dev.skerry.engine.store.DiskGuard;
import dev.skerry.engine.store.Store;
import dev.skerry.engine.store.StoreSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;

/** The real engine on a real folder, with clocks and free space under the test's control. */
public final class TestEngine implements AutoCloseable {
  public static final Scope SCOPE = new Scope(1);
  public static final long RESERVE_BYTES = 1 << 20;

  public final ManualTime time = new ManualTime();
  public final AtomicLong freeBytes = new AtomicLong(Long.MAX_VALUE);
  public Store store;
  public DiskGuard disk;
  public Shard shard;

  private final Path folder;
  private final List<Timer<?>> timers;
  private LocalLog log;

  public TestEngine(Path folder, List<Timer<?>> timers) {
    this.folder = folder;
    this.timers = timers;
    start(false);
  }

  public static StoreSettings settings(Path folder) {
    return new StoreSettings(folder, 4 << 20, 4 << 20, false);
  }

  public static Failure.Code codeOf(CompletableFuture<?> refused) {
    return assertInstanceOf(
            Failure.class, assertThrows(CompletionException.class, refused::join).getCause())
        .code();
  }

  public void start(boolean resetClock) {
    store = Store.open(settings(folder.resolve("store")));
    disk = new DiskGuard(store, ballast(), RESERVE_BYTES, freeBytes::get);
    log = new LocalLog(store, disk);
    shard = Shard.start(store, log, new ShardSettings(timers, time, disk::hasRoom, resetClock));
  }

  public void restart() {
    close();
    start(false);
  }

  public Path ballast() {
    return folder.resolve("ballast");
  }

  public <R> CompletableFuture<R> submit(Command<R> command) {
    return shard.submit(SCOPE, command).settled();
  }

  public <R> R run(Command<R> command) {
    return submit(command).join();
  }

  public void change(Consumer<Txn> change) {
    run(
        txn -> {
          change.accept(txn);
          return true;
        });
  }

  public <R> R read(Function<Rows, R> query) {
    return shard.reads().lookUp(SCOPE, query).join();
  }

  /** Moves the clocks, and returns once every timer that is then due has fired. */
  public void advance(Duration step) {
    time.advance(step);
    long before;
    do {
      before = store.position().revision();
      // The second surely runs in a round that began after the clocks moved.
      run(Command.essential(Rows::now));
      run(Command.essential(Rows::now));
    } while (store.position().revision() != before);
  }

  @Override
  public void close() {
    shard.close();
    log.close();
    disk.close();
    store.close();
  }
}
