package dev.skerry.engine.testing;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/** Makes the kernel fail this process's writes past an offset, as a full disk would. */
public final class FileSizeLimit {
  private static final int RLIMIT_FSIZE = 1;

  private FileSizeLimit() {}

  public static void during(long bytes, Runnable work) {
    try (var arena = Arena.ofConfined()) {
      var usual = arena.allocate(JAVA_LONG, 2);
      call("getrlimit", usual);
      call("setrlimit", arena.allocateFrom(JAVA_LONG, bytes, usual.getAtIndex(JAVA_LONG, 1)));
      try {
        work.run();
      } finally {
        call("setrlimit", usual);
      }
    }
  }

  @SuppressWarnings("restricted")
  private static void call(String function, MemorySegment limits) {
    var linker = Linker.nativeLinker();
    var handle =
        linker.downcallHandle(
            linker.defaultLookup().findOrThrow(function),
            FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS));
    int status;
    try {
      status = (int) handle.invokeExact(RLIMIT_FSIZE, limits);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
    assertEquals(0, status, function);
  }
}
