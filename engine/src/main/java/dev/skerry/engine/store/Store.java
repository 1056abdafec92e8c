package dev.skerry.engine.store;

import dev.skerry.engine.Failure;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A shard's committed state. {@link #apply} is the only way in, whoever decided the batch, and each
 * apply publishes a {@link View}.
 */
public final class Store implements AutoCloseable {
  public static final int MAX_OPEN_FILES = 1024;

  private static final Logger LOG = LoggerFactory.getLogger(Store.class);

  private final StoreSettings settings;
  private final Set<Consumer<Batch>> subscribers = ConcurrentHashMap.newKeySet();
  private @Nullable Database database;
  private volatile @Nullable View newest;
  private volatile Position position = Position.ORIGIN;
  private volatile boolean writable;
  private volatile CompletableFuture<Void> replacement = CompletableFuture.completedFuture(null);

  private Store(StoreSettings settings) {
    this.settings = settings;
  }

  /** Opens or creates a store. If the disk takes no writes, the store starts out read-only. */
  public static Store open(StoreSettings settings) {
    var store = new Store(settings);
    try {
      store.reopen();
    } catch (StoreException e) {
      if (store.newest == null) {
        throw e;
      }
      LOG.warn("Serving reads only for now: {}", e.getMessage());
    }
    return store;
  }

  public Position position() {
    return position;
  }

  /** False from a failed write until {@link #reopen} succeeds. */
  public boolean writable() {
    return writable;
  }

  /** Pins the newest view without blocking; null while the store is being replaced. */
  public @Nullable View tryPin() {
    for (var view = newest; view != null; view = newest) {
      if (view.tryPin()) {
        return view;
      }
    }
    return null;
  }

  /** Completes when no replacement of the store is under way. */
  public CompletableFuture<Void> replaced() {
    return replacement;
  }

  /**
   * Pins the newest view, waiting for a replacement of the store to end. That waits for every pin,
   * so nothing that holds one may depend on the caller.
   */
  public View pin() {
    var view = tryPin();
    if (view == null) {
      synchronized (this) {
        view = tryPin();
      }
    }
    if (view == null) {
      throw new Failure(Failure.Code.UNAVAILABLE, "the store is not open");
    }
    return view;
  }

  /**
   * Makes a batch durable and visible, unless it does not follow the last one.
   *
   * @return false if the batch was skipped
   * @throws StoreException if the write failed; whether it happened is known after a reopening
   */
  public synchronized boolean apply(Batch batch) {
    if (database == null || !writable) {
      throw new StoreException("the store takes no writes until it is reopened");
    }
    if (!batch.follows(position)) {
      return false;
    }
    writable = false; // Stays so if the write throws.
    database.write(batch);
    writable = true;
    publish(new View(database, batch.position()));
    subscribers.forEach(subscriber -> subscriber.accept(batch));
    return true;
  }

  /**
   * Calls back with each batch once it is visible, on the thread that applied it, so the subscriber
   * must be quick. A batch that opens an epoch may stand for changes that were never announced.
   */
  public void subscribe(Consumer<Batch> subscriber) {
    subscribers.add(subscriber);
  }

  /**
   * Replaces the open database with what is on disk, once every view is closed. If that cannot be
   * written, reads go on where possible and the cause is thrown.
   */
  public synchronized void reopen() {
    var underWay = new CompletableFuture<Void>();
    replacement = underWay;
    try {
      replaceDatabase();
    } finally {
      underWay.complete(null);
    }
  }

  private void replaceDatabase() {
    closeDatabase();
    try {
      adopt(Database.open(settings, true), true);
    } catch (StoreException e) {
      try {
        adopt(Database.open(settings, false), false);
      } catch (StoreException alsoUnreadable) {
        e.addSuppressed(alsoUnreadable);
      }
      throw e;
    }
  }

  private void adopt(Database opened, boolean forWriting) {
    database = opened;
    var found = opened.readPosition();
    if (found.revision() < position.revision()) {
      throw new StoreException("the disk has lost the commits after revision " + found.revision());
    }
    // Opening for writing syncs what it finds. Without that, a failed write may be seen undurable.
    if (forWriting || found.equals(position) || position.equals(Position.ORIGIN)) {
      publish(new View(opened, found));
    }
    writable = forWriting;
  }

  private void publish(@Nullable View view) {
    var replaced = newest;
    newest = view;
    if (view != null) {
      position = view.position();
    }
    if (replaced != null) {
      replaced.close();
    }
  }

  private void closeDatabase() {
    writable = false;
    publish(null);
    if (database != null) {
      database.close();
      database = null;
    }
  }

  @Override
  public synchronized void close() {
    if (database != null && writable) {
      database.flush();
    }
    closeDatabase();
  }
}
