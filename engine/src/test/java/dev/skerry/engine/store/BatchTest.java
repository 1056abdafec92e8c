package dev.skerry.engine.store;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Notice;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Span;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Decoder;
import java.util.Arrays;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class BatchTest {
  private static Batch sample() {
    var effects = new Effects();
    effects.rows().put(new byte[] {1}, new byte[0]);
    effects.rows().put(new byte[] {2}, Effects.DELETED);
    effects.reclaimed().add(new Span(Bytes.utf8("a"), Bytes.utf8("b")));
    effects.notices().add(new Notice(200, new Scope(300), Bytes.utf8("subject")));
    return new Batch(
        6, 999, new Position(new UUID(-1, 2), 7, 1000, 5000, 1_800_000_000_000L), effects);
  }

  @Test
  void anEmptyValueStaysApartFromADeleteAndNoticesTravel() {
    var sent = sample();
    var received = Batch.decode(sent.encode());
    assertFalse(Effects.isDeleted(received.effects().rows().get(new byte[] {1})));
    assertTrue(Effects.isDeleted(received.effects().rows().get(new byte[] {2})));
    assertEquals(sent.position(), received.position());
    assertEquals(sent.effects().reclaimed(), received.effects().reclaimed());
    assertEquals(sent.effects().notices(), received.effects().notices());
  }

  @Test
  void anyFlippedBitOrCutIsRefused() {
    var whole = sample().encode();
    for (int bit = 0; bit < whole.length * Byte.SIZE; bit++) {
      var damaged = whole.clone();
      damaged[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
      var cut = Arrays.copyOf(whole, bit / Byte.SIZE);
      assertThrows(Decoder.Malformed.class, () -> Batch.decode(damaged));
      assertThrows(Decoder.Malformed.class, () -> Batch.decode(cut));
    }
  }

  @Test
  void aBatchOfAnotherDatabaseDoesNotFollow() {
    assertTrue(sample().follows(new Position(new UUID(-1, 2), 6, 999, 0, 0)));
    assertFalse(sample().follows(new Position(new UUID(-1, 3), 6, 999, 0, 0)));
  }
}
