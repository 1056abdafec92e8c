package dev.skerry.features.cache;

import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import java.util.Arrays;

/** How many places are under each child of a branch. Immutable. */
final class Counts {
  static final Codec<Counts> CODEC = new Codec<>((out, counts) -> counts.write(out), Counts::read);

  private final long[] byChild;

  Counts(long... byChild) {
    this.byChild = byChild;
  }

  long of(int child) {
    return byChild[child];
  }

  long sumBefore(int child) {
    long sum = 0;
    for (int at = 0; at < child; at++) {
      sum += byChild[at];
    }
    return sum;
  }

  /** Puts any number of counts, even none, in the place of one. */
  Counts replacing(int child, long... counts) {
    var changed = Arrays.copyOf(byChild, byChild.length - 1 + counts.length);
    System.arraycopy(counts, 0, changed, child, counts.length);
    System.arraycopy(
        byChild, child + 1, changed, child + counts.length, byChild.length - child - 1);
    return new Counts(changed);
  }

  Counts slice(int from, int until) {
    return new Counts(Arrays.copyOfRange(byChild, from, until));
  }

  private void write(Encoder out) {
    out.unsigned(byChild.length);
    for (long count : byChild) {
      out.unsigned(count);
    }
  }

  private static Counts read(Decoder in) {
    var byChild = new long[Math.toIntExact(in.unsigned())];
    for (int at = 0; at < byChild.length; at++) {
      byChild[at] = in.unsigned();
    }
    return new Counts(byChild);
  }
}
