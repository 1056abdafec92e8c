package dev.skerry.features.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.skerry.engine.codec.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class JsonReaderTest {
  private static final String ALPHABET = "ab\"\\\0\n\u001f !#[]\u007f\u0080\u00e9\uff5e";

  private final Random random = new Random(1);

  @Test
  void anyMembersComeOutInByteOrderWithTheLastOfEachNameAndEveryCharacterKept() {
    for (int round = 0; round < 5000; round++) {
      var expected = new TreeMap<Bytes, Bytes>();
      var sent = new ArrayList<String>();
      for (int members = random.nextInt(8); members > 0; members--) {
        var name = randomText(3);
        var value = randomText(70);
        expected.put(Bytes.utf8(name), Bytes.utf8(value));
        sent.add(escaped(name) + " : " + escaped(value));
      }
      var outer =
          JsonReader.readObject(("{\"o\":{" + String.join(", ", sent) + "}}").getBytes(UTF_8));
      var found = new ArrayList<Map.Entry<Bytes, Bytes>>();
      for (var entries = outer.member(Bytes.utf8("o")).entries(); entries.next(); ) {
        found.add(Map.entry(entries.name(), entries.value().string()));
      }
      assertEquals(List.copyOf(expected.entrySet()), found);
      assertEquals(outer, JsonReader.readObject(outer.bytes().toArray()));
    }
  }

  private String randomText(int longest) {
    return random
        .ints(random.nextInt(longest), 0, ALPHABET.length())
        .mapToObj(at -> ALPHABET.substring(at, at + 1))
        .collect(Collectors.joining());
  }

  private static String escaped(String text) {
    return text.chars().mapToObj("\\u%04x"::formatted).collect(Collectors.joining("", "\"", "\""));
  }
}
