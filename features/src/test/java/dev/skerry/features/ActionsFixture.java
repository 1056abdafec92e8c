package dev.skerry.features;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Range;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.testing.TestEngine;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.commands.Step;
import dev.skerry.features.jobs.Receivers;
import dev.skerry.features.json.JsonReader;
import dev.skerry.features.json.JsonText;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Actions on a real engine. JSON in these tests is written with single quotes. */
public abstract class ActionsFixture {
  private static final Scopes.Name SCOPE = new Scopes.Name("test", "default");

  protected TestEngine engine;
  private final Actions actions = Features.actions(SCOPE, Receivers.DEFAULT);

  @BeforeEach
  void open(@TempDir Path folder) {
    engine = new TestEngine(folder, Features.TIMERS);
  }

  @AfterEach
  void close() {
    engine.close();
  }

  protected static JsonText json(String text) {
    return JsonReader.readObject(("{\"v\":" + text.replace('\'', '"') + "}").getBytes(UTF_8))
        .member(Bytes.utf8("v"));
  }

  protected Step prepare(String action, String payload) {
    return actions.prepare(action, new Payload("payload", json(payload)).in(SCOPE));
  }

  protected CompletableFuture<JsonText> attempt(String action, String payload) {
    return engine.submit(prepare(action, payload)::runIn);
  }

  protected JsonText call(String action, String payload) {
    return attempt(action, payload).join();
  }

  protected static JsonText field(JsonText object, String name) {
    return object.member(Bytes.utf8(name));
  }

  protected long rowsIn(KeySpace<?, ?> space) {
    return engine.read(
        rows -> {
          long count = 0;
          try (var cursor = rows.scan(space, Range.of(null, null))) {
            while (cursor.next()) {
              count++;
            }
          }
          return count;
        });
  }
}
