package dev.skerry.engine;

/** Names a write for good: a lost write's sequence may be used again, but never in its epoch. */
public record WriteId(long epoch, long sequence) {
  @Override
  public String toString() {
    return epoch + "." + sequence;
  }
}
