package dev.skerry.features.live;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.skerry.engine.Span;
import dev.skerry.engine.codec.Bytes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SpanIndexTest {
  private record Added(int owner, Span span, SpanIndex.Node<Integer> node) {}

  @Test
  void findsWhatAListWouldFind() {
    for (int seed = 0; seed < 20; seed++) {
      compareWithList(seed);
    }
  }

  private static void compareWithList(int seed) {
    var random = new Random(seed);
    var index = new SpanIndex<Integer>();
    var list = new ArrayList<Added>();
    // It grows for a while, and then shrinks to nothing.
    for (int step = 0; step < 600 || !list.isEmpty(); step++) {
      if (list.isEmpty() || (step < 600 && random.nextInt(3) > 0)) {
        var from = key(random);
        var span = new Span(from, random.nextBoolean() ? from.successor() : key(random));
        list.add(new Added(step, span, index.add(span, step)));
      } else {
        index.remove(list.remove(random.nextInt(list.size())).node);
      }
      var key = key(random);
      var found = new ArrayList<Integer>();
      index.find(key, found::add);
      Collections.sort(found);
      var expected =
          list.stream().filter(added -> added.span.contains(key)).map(Added::owner).toList();
      assertEquals(expected, found, "seed " + seed + ", step " + step);
      assertEquals(list.isEmpty(), index.isEmpty());
    }
  }

  /** Few enough that spans often share their ends, or are empty or reversed. */
  private static Bytes key(Random random) {
    var key = new byte[random.nextInt(4)];
    for (int at = 0; at < key.length; at++) {
      key[at] = (byte) (85 * random.nextInt(4));
    }
    return Bytes.of(key);
  }
}
