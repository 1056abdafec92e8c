package dev.skerry.engine.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps room on the store's disk. It says when growth must stop, and holds a ballast file large
 * enough that freeing it lets the store reopen after something else has filled the disk.
 */
public final class DiskGuard implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DiskGuard.class);
  private static final long CHECK_EVERY_MILLIS = 200;
  private static final int BLOCK_BYTES = 256 * 1024;
  private static final long GROWTH_PER_CHECK_BYTES = 16 << 20;

  private final Store store;
  private final Path ballast;
  private final long reserveBytes;
  private final LongSupplier freeBytes;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().name("skerry-disk").daemon().factory());
  private volatile boolean hasRoom;

  public DiskGuard(Store store, Path ballast, long reserveBytes, LongSupplier freeBytes) {
    this.store = store;
    this.ballast = ballast;
    this.reserveBytes = reserveBytes;
    this.freeBytes = freeBytes;
    hasRoom = freeBytes.getAsLong() >= reserveBytes;
  }

  public void start() {
    var _ =
        thread.scheduleWithFixedDelay(
            this::check, CHECK_EVERY_MILLIS, CHECK_EVERY_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** Whether commands that add data may run. */
  public boolean hasRoom() {
    return hasRoom;
  }

  public long freeBytes() {
    return freeBytes.getAsLong();
  }

  /** Measures the disk, has deleted rows freed, and grows the ballast if there is room to. */
  public synchronized void check() {
    long missing = Math.max(0, unflushedBytes() + reserveBytes / 16 - ballast.toFile().length());
    boolean roomy = freeBytes() - missing >= reserveBytes;
    if (roomy && !hasRoom) {
      LOG.info("The disk has room again; writes resume");
    } else if (!roomy && hasRoom) {
      LOG.warn("The disk is nearly full; only reads and deletes are served until space is freed");
    }
    hasRoom = roomy;
    try (var view = store.tryPin()) {
      if (view != null && store.writable()) {
        view.freeDeletedRows(!roomy);
      }
    }
    if (roomy && missing > 0 && store.writable()) {
      growBallast(Math.min(missing, GROWTH_PER_CHECK_BYTES));
    }
  }

  /** Gives up the ballast, and says whether the store now has the space to reopen. */
  public synchronized boolean makeRoomToReopen() {
    try {
      Files.deleteIfExists(ballast);
    } catch (IOException e) {
      LOG.warn("Cannot free the ballast: {}", e.toString());
    }
    check();
    return freeBytes() > unflushedBytes();
  }

  private long unflushedBytes() {
    try (var view = store.tryPin()) {
      return view == null ? 0 : view.unflushedBytes();
    }
  }

  private void growBallast(long bytes) {
    // Random, since a file system that compresses would keep no room for zeros.
    var block = new byte[BLOCK_BYTES];
    try (var out =
        Files.newOutputStream(ballast, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
      for (long written = 0; written < bytes; written += BLOCK_BYTES) {
        ThreadLocalRandom.current().nextBytes(block);
        out.write(block);
      }
    } catch (IOException e) {
      LOG.debug("Cannot grow the ballast", e);
    }
  }

  @Override
  public void close() {
    thread.close();
  }
}
