package dev.skerry.engine;

/** The machine's clocks, which tests replace. */
public interface TimeSource {
  TimeSource SYSTEM =
      new TimeSource() {
        @Override
        public long wallMillis() {
          return System.currentTimeMillis();
        }

        @Override
        public long monotonicNanos() {
          return System.nanoTime();
        }
      };

  long wallMillis();

  long monotonicNanos();
}
