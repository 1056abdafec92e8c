package dev.skerry.features.live;

import dev.skerry.engine.Failure;

/** The memory that all live results may hold together. */
public final class Allowance {
  private long leftBytes;

  public Allowance(long bytes) {
    leftBytes = bytes;
  }

  boolean take(long bytes) {
    boolean fits = bytes <= leftBytes;
    leftBytes -= fits ? bytes : 0;
    return fits;
  }

  void giveBack(long bytes) {
    leftBytes += bytes;
  }

  static Failure exhausted() {
    return new Failure(
        Failure.Code.OVERLOADED, "the server's live queries hold all the memory that they may");
  }
}
