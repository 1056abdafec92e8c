package dev.skerry.server.pipeline;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.http.MemoryBudget;
import dev.skerry.server.http.WebSocket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Counts a socket's unanswered requests and their memory. Event loop only, but for {@link
 * Ticket#hold}.
 */
public final class InFlight {
  private static final int MAX_REQUESTS = 1024;
  private static final int MAX_BYTES = 8 << 20;
  private static final int ON_LOOP_BYTES = 32 << 10;

  private final WebSocket socket;
  private final Executor workers;
  private int count;
  private long bytes;
  private int holds;
  private @Nullable Runnable whenAlone;

  public InFlight(WebSocket socket, Executor workers) {
    this.socket = socket;
    this.workers = workers;
  }

  public boolean hasRoom() {
    return holds == 0 && count < MAX_REQUESTS && bytes < MAX_BYTES;
  }

  public boolean isEmpty() {
    return count == 0;
  }

  /** Takes no other request until {@link #release}. */
  public void hold() {
    holds++;
  }

  public void release() {
    holds--;
  }

  /** Holds, and runs the action once its request is the only one. */
  public void alone(Runnable action) {
    hold();
    if (count == 1) {
      action.run();
    } else {
      whenAlone = action;
    }
  }

  /** Parses a request, on a worker if it is large, and hands it or its failure over in order. */
  public <M> void admit(
      byte[] text,
      Function<Ticket, M> parser,
      Consumer<M> parsed,
      BiConsumer<Ticket, Throwable> unparseable) {
    if (!socket.reserve(costOf(text.length))) {
      socket.abort();
      return;
    }
    count++;
    bytes += text.length;
    var ticket = new Ticket(text.length);
    if (text.length <= ON_LOOP_BYTES) {
      M message;
      try {
        message = parser.apply(ticket);
      } catch (Failure failure) {
        unparseable.accept(ticket, failure);
        return;
      }
      parsed.accept(message);
      return;
    }
    hold();
    var _ =
        CompletableFuture.supplyAsync(() -> parser.apply(ticket), workers)
            .whenCompleteAsync(
                (message, cause) -> {
                  release();
                  if (cause == null) {
                    parsed.accept(message);
                    socket.resume();
                  } else {
                    unparseable.accept(ticket, cause);
                  }
                },
                socket.loop());
  }

  /** Parsing a long string holds several copies. The cap lets the largest message in, alone. */
  private static long costOf(int messageBytes) {
    return Math.max(messageBytes, Math.min(6L * messageBytes, 150L << 20));
  }

  /** One request's share. It ends in {@link #answer} or {@link #finish}. */
  public final class Ticket {
    private final int requestBytes;
    private long resultBytes;

    private Ticket(int requestBytes) {
      this.requestBytes = requestBytes;
    }

    public int requestBytes() {
      return requestBytes;
    }

    /** Any thread. Counts a large result at once; a write whose result does not fit is undone. */
    public JsonText hold(JsonText result) {
      if (result.length() > ON_LOOP_BYTES) {
        if (!socket.reserve(result.length())) {
          throw MemoryBudget.exhausted();
        }
        resultBytes += result.length();
      }
      return result;
    }

    public void answer(Bytes text) {
      if (socket.reserve(text.length() - resultBytes)) {
        socket.send(text);
      } else {
        // An error would say that a write which has happened has not.
        socket.abort();
      }
      finish();
    }

    public void finish() {
      socket.reserve(-costOf(requestBytes));
      bytes -= requestBytes;
      var next = whenAlone;
      if (--count == 1 && next != null) {
        whenAlone = null;
        next.run();
      }
      socket.resume();
    }
  }
}
