package dev.skerry.features.jobs;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.skerry.engine.Failure;
import dev.skerry.engine.testing.TestEngine;
import dev.skerry.features.ActionsFixture;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Shorthand for the job actions. No dispatcher runs here, so an HTTP job is never sent. */
abstract class JobsFixture extends ActionsFixture {
  /** The members of an answer are not sorted, as those of a stored value are. */
  static JsonText member(JsonText object, String name) {
    for (var members = object.entries(); members.next(); ) {
      if (members.name().toString().equals(name)) {
        return members.value();
      }
    }
    throw new AssertionError(name + " is missing from " + object);
  }

  static long number(JsonText object, String name) {
    return member(object, name).integer().orElseThrow();
  }

  static String text(JsonText object, String name) {
    return member(object, name).string().toString();
  }

  static List<JsonText> list(JsonText object, String name) {
    var elements = new ArrayList<JsonText>();
    for (var entries = member(object, name).entries(); entries.next(); ) {
      elements.add(entries.value());
    }
    return elements;
  }

  static String command(String action, String payload) {
    return "{'action':'%s','payload':%s}".formatted(action, payload);
  }

  static String transaction(List<String> commands) {
    return "{'commands':[" + String.join(",", commands) + "]}";
  }

  long now() {
    return engine.time.wallMillis();
  }

  void advance(long millis) {
    engine.advance(Duration.ofMillis(millis));
  }

  void assertRefused(Failure.Code code, String action, String payload) {
    assertEquals(code, TestEngine.codeOf(attempt(action, payload)), action + " " + payload);
  }
}
