package dev.skerry.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;
import tools.jackson.core.JacksonException;

class JsonTest {
  record Counts(int few, Long many) {}

  private static Counts read(String few, String many) {
    return Json.value(Json.parse("{\"few\":" + few + ",\"many\":" + many + "}"), Counts.class);
  }

  @Test
  void anIntegerTakesAWholeFloatButNeverLosesAFraction() {
    assertEquals(new Counts(7, 1000L), read("7.0", "1e3"));
    assertThrows(JacksonException.class, () -> read("7.5", "1"));
    assertThrows(JacksonException.class, () -> read("7", "0.5"));
  }
}
