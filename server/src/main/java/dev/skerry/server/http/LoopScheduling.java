package dev.skerry.server.http;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves a busy event loop to Linux's batch scheduling policy, and back when it is quiet.
 *
 * <p>A woken loop normally preempts the thread that woke it, which is often the writer, and then
 * serves one request at a time. Under the batch policy it waits for a core and serves many. A quiet
 * loop keeps the normal policy, since waiting would only add latency.
 */
final class LoopScheduling implements Runnable {
  static final long CHECK_EVERY_MILLIS = 250;

  private static final Logger LOG = LoggerFactory.getLogger(LoopScheduling.class);
  private static final long BUSY_REQUESTS_PER_CHECK = 10_000 * CHECK_EVERY_MILLIS / 1000;
  private static final int SCHED_OTHER = 0;
  private static final int SCHED_BATCH = 3;

  /** Linked on first use, which a quiet server never reaches. */
  @SuppressWarnings("restricted")
  private static final class Libc {
    static final Optional<MethodHandle> SET_SCHEDULER =
        Linker.nativeLinker()
            .defaultLookup()
            .find("sched_setscheduler")
            .filter(_ -> System.getProperty("os.name").equals("Linux"))
            .map(
                function ->
                    Linker.nativeLinker()
                        .downcallHandle(
                            function, FunctionDescriptor.ofVoid(JAVA_INT, JAVA_INT, ADDRESS)));
  }

  private long requests;
  private boolean busy;

  /** On the loop. */
  void countRequest() {
    requests++;
  }

  /** On the loop, at each check. */
  @Override
  public void run() {
    if (busy != requests >= BUSY_REQUESTS_PER_CHECK) {
      busy = !busy;
      Libc.SET_SCHEDULER.ifPresent(this::setPolicy);
    }
    requests = 0;
  }

  private void setPolicy(MethodHandle setScheduler) {
    try (var arena = Arena.ofConfined()) {
      int thisThread = 0;
      setScheduler.invoke(
          thisThread, busy ? SCHED_BATCH : SCHED_OTHER, arena.allocateFrom(JAVA_INT, 0));
    } catch (Throwable e) {
      LOG.debug("The scheduling policy stays as it is", e);
    }
  }
}
