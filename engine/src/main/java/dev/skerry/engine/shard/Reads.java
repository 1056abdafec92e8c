package dev.skerry.engine.shard;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Span;
import dev.skerry.engine.log.CommitLog;
import dev.skerry.engine.store.Effects;
import dev.skerry.engine.store.Store;
import dev.skerry.engine.store.StoredRows;
import dev.skerry.engine.store.View;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Answers queries from pinned views, away from the writer. Any thread may ask. */
public final class Reads {
  private static final int MAX_WAITING = 16_384;

  /** A lookup that reads more moves to a pool, cached or not. */
  private static final int ON_CALLER_BYTES = 128 << 10;

  /** Ends an attempt to answer from the cache. */
  private static final class NotCached extends RuntimeException {
    NotCached() {
      super(null, null, false, false);
    }
  }

  private final Store store;
  private final CommitLog log;
  private final ShardClock clock;

  // Two pools, so that a queue of scans holds up no lookup.
  private final ExecutorService lookups = pool("skerry-lookup-");
  private final ExecutorService scans = pool("skerry-scan-");

  Reads(Store store, CommitLog log, ShardClock clock) {
    this.store = store;
    this.log = log;
    this.clock = clock;
  }

  /**
   * Runs a query that reads a few rows: on the calling thread if all are cached, and otherwise
   * again on a pool. It must therefore have no effect until it has read all that it needs.
   */
  public <R> CompletableFuture<R> lookUp(Scope scope, Function<Rows, R> query) {
    return afterBarrier(
        () -> {
          var view = store.tryPin();
          if (view != null) {
            try (view) {
              var rows = new ScopeRows(cacheOf(view), scope, view.position(), clock.now());
              return CompletableFuture.completedFuture(query.apply(rows));
            } catch (NotCached miss) {
              return onPool(lookups, in(scope, query));
            } catch (RuntimeException e) {
              return CompletableFuture.failedFuture(e);
            }
          }
          return onPool(lookups, in(scope, query));
        });
  }

  /** Runs a query that may read many rows, always on a pool. */
  public <R> CompletableFuture<R> scan(Scope scope, Function<Rows, R> query) {
    return afterBarrier(() -> onPool(scans, in(scope, query)));
  }

  /** For a thread that may block, and that has nothing else to do meanwhile. */
  public void onThisThread(Consumer<Rows> reader) {
    log.readBarrier().join();
    try (var view = store.pin()) {
      reader.accept(rowsOf(view, Scope.SHARD, clock.now()));
    }
  }

  private static Rows rowsOf(View view, Scope scope, long now) {
    return new ScopeRows(view, scope, view.position(), Math.max(now, view.position().time()));
  }

  <R> CompletableFuture<R> inspect(Function<View, R> query) {
    return afterBarrier(() -> onPool(lookups, query));
  }

  private <R> Function<View, R> in(Scope scope, Function<Rows, R> query) {
    long now = clock.now();
    return view -> query.apply(rowsOf(view, scope, now));
  }

  private <R> CompletableFuture<R> afterBarrier(Supplier<CompletableFuture<R>> read) {
    var barrier = log.readBarrier();
    return barrier.state() == Future.State.SUCCESS
        ? read.get()
        : barrier.thenCompose(_ -> read.get());
  }

  private <R> CompletableFuture<R> onPool(Executor pool, Function<View, R> query) {
    var view = store.tryPin();
    if (view != null) {
      return onPool(pool, view, query);
    }
    // Not waited for on the pool, behind which reads that hold pins may be queued.
    return store
        .replaced()
        .thenCompose(
            _ -> {
              var reopened = store.tryPin();
              if (reopened == null) {
                throw new Failure(Failure.Code.UNAVAILABLE, "the store is not open");
              }
              return onPool(pool, reopened, query);
            });
  }

  private static <R> CompletableFuture<R> onPool(
      Executor pool, View view, Function<View, R> query) {
    try {
      return CompletableFuture.supplyAsync(
          () -> {
            try (view) {
              return query.apply(view);
            }
          },
          pool);
    } catch (RejectedExecutionException full) {
      view.close();
      return CompletableFuture.failedFuture(
          new Failure(Failure.Code.OVERLOADED, "too many reads are waiting; retry"));
    }
  }

  private static StoredRows cacheOf(View view) {
    return new StoredRows() {
      private long bytesRead;

      @Override
      public byte @Nullable [] get(byte[] key) {
        var value = view.getCached(key);
        if (value == null || (bytesRead += value.length) > ON_CALLER_BYTES) {
          throw new NotCached();
        }
        return Effects.isDeleted(value) ? null : value;
      }

      @Override
      public Cursor<byte[], byte[]> scan(Span span, boolean descending) {
        throw new NotCached();
      }
    };
  }

  private static ExecutorService pool(String name) {
    // Few, because each thread may hold a value of the largest size.
    int threads = Math.clamp(Runtime.getRuntime().availableProcessors(), 2, 6);
    return new ThreadPoolExecutor(
        threads,
        threads,
        0,
        TimeUnit.SECONDS,
        new LinkedBlockingQueue<>(MAX_WAITING),
        Thread.ofPlatform().name(name, 0).daemon().factory());
  }

  void close() {
    lookups.close();
    scans.close();
  }
}
