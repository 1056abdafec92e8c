package dev.skerry.server.realtime;

import dev.skerry.engine.Failure;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.server.commands.CommandErrors;
import dev.skerry.server.http.Frames;
import dev.skerry.server.http.WebSocket;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Writes a socket's messages as fast as it reads them, and sheds them if it is too slow. Any thread
 * adds.
 */
final class Outbox {
  private static final long MAX_BYTES = 16 << 20;
  private static final long BUSY_BYTES = 1 << 20;
  private static final int WRITE_BYTES = 64 << 10;

  /** Room for the longest name of a feed, and small enough that the memory is always granted. */
  private static final int LEAST_WRITE_BYTES = 4 << 10;

  private static final long STALL_SECONDS = 5;

  private final WebSocket socket;
  private final Backlog backlog;
  private final BooleanSupplier mayWrite;
  private final Runnable drain = this::drain;
  private final Runnable wake = this::wake;

  // Guarded by this.
  private final MessageQueue queue;
  private boolean awake;
  private boolean finished;

  /** Whether all but the last words were discarded. Those need no leave from {@code mayWrite}. */
  private boolean emptied;

  private volatile boolean blocked;

  // Event loop only.
  private long writes;
  private boolean draining;
  private boolean watchingStall;

  Outbox(WebSocket socket, Backlog backlog, BooleanSupplier mayWrite) {
    this.socket = socket;
    this.backlog = backlog;
    this.mayWrite = mayWrite;
    queue = new MessageQueue(backlog);
  }

  synchronized boolean isEmpty() {
    return queue.isEmpty();
  }

  /** Whether enough answers wait that no more should be asked for. */
  synchronized boolean isBusy() {
    return queue.reliableBytes() > BUSY_BYTES;
  }

  /** The socket is woken through {@code via}, so a sender can finish a run of messages first. */
  synchronized void add(Feed feed, Backlog.Message message, Executor via) {
    if (finished || feed.ended) {
      return;
    }
    queue.add(feed, message);
    if (queue.bytes() > MAX_BYTES) {
      shed(MAX_BYTES / 2);
    } else if (blocked && queue.bytes() > 2 * WRITE_BYTES && backlog.isTight()) {
      shed(WRITE_BYTES);
    }
    if (!awake) {
      awake = true;
      via.execute(wake);
    }
  }

  void say(Feed feed, JsonBuilder text) {
    try (var message = backlog.reliable(text.build())) {
      feed.send(message);
    }
  }

  synchronized void end(Feed feed) {
    feed.ended = true;
  }

  /** Sends one last message, after those that wait or in their place, and closes the socket. */
  synchronized void finish(JsonBuilder lastWords, boolean discarding) {
    if (discarding ? !emptied : !finished) {
      if (discarding) {
        emptied = true;
        queue.clear();
      }
      try (var message = backlog.reliable(lastWords.build())) {
        queue.add(new Feed(this, null), message);
      }
      finished = true;
      socket.loop().execute(socket::dismiss);
      socket.loop().execute(drain);
    }
  }

  /** Does nothing if the feed has been ended meanwhile. */
  synchronized void finishFor(Feed feed, JsonBuilder lastWords) {
    if (!feed.ended) {
      finish(lastWords, false);
    }
  }

  synchronized void close() {
    finished = true;
    emptied = true;
    queue.abandon();
  }

  private synchronized void shed(long keptBytes) {
    queue.dropEphemeral(keptBytes);
    if (queue.unbegunReliableBytes() > keptBytes) {
      var tooSlow =
          new Failure(
              Failure.Code.OVERLOADED, "this socket read too slowly to follow its live queries");
      finish(CommandErrors.frame(tooSlow).put("resnapshot_required", true), true);
    }
  }

  private void wake() {
    socket.loop().execute(drain);
  }

  /** Event loop only. Call it also when the socket or {@code mayWrite} has stopped saying no. */
  void drain() {
    if (draining) {
      return;
    }
    draining = true;
    boolean more = socket.isWritable() && write();
    draining = false;
    blocked = !socket.isWritable();
    if (blocked) {
      watchForStall();
    } else if (more) {
      wake(); // The other sockets get their turn first.
    }
    socket.resume();
  }

  /** Returns whether there is more to write. */
  private boolean write() {
    Frames frames;
    boolean more;
    synchronized (this) {
      // Asked under the lock, so nothing that was added after a revocation slips past the answer.
      if (queue.isEmpty() || !(emptied || mayWrite.getAsBoolean())) {
        awake = false;
        return false;
      }
      frames =
          socket.frames(
              Math.clamp(queue.bytes(), LEAST_WRITE_BYTES, WRITE_BYTES), LEAST_WRITE_BYTES);
      if (frames == null) {
        socket.loop().execute(socket::abort);
        return false;
      }
      queue.moveTo(frames);
      more = !queue.isEmpty();
      awake = more;
    }
    writes++;
    socket.send(frames);
    return more;
  }

  private void watchForStall() {
    if (!watchingStall && socket.isOpen()) {
      watchingStall = true;
      long before = writes;
      var _ = socket.loop().schedule(() -> checkStall(before), STALL_SECONDS, TimeUnit.SECONDS);
    }
  }

  private void checkStall(long writesBefore) {
    watchingStall = false;
    if (socket.isWritable()) {
      return;
    }
    if (writes == writesBefore && backlog.isTight()) {
      socket.drop();
    } else if (writes == writesBefore) {
      shed(WRITE_BYTES);
    }
    watchForStall();
  }
}
