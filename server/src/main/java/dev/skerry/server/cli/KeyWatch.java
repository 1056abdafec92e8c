package dev.skerry.server.cli;

import dev.skerry.client.Bytes;
import dev.skerry.client.Feed;
import java.time.Duration;
import java.util.function.Consumer;
import tools.jackson.databind.node.ObjectNode;

/** Prints the key feed. */
final class KeyWatch {
  private static final Duration LONG_POLL = Duration.ofSeconds(30);

  private KeyWatch() {}

  static void follow(Feed feed, Bytes prefix) {
    Consumer<Duration> printNext =
        wait ->
            feed.poll(wait)
                .filter(change -> change.key().startsWith(prefix))
                .ifPresent(KeyWatch::print);
    // Outside the loop, so that a server which is not there at the start is an error.
    printNext.accept(Duration.ZERO);
    Terminal.note("following the key feed");
    Watch.repeat(
        () -> {
          printNext.accept(LONG_POLL);
          return true;
        });
  }

  private static void print(Feed.Change change) {
    var line =
        Terminal.line(change.deleted() ? "delete" : "put").put("sequence", change.sequence());
    spell(line, "key", change.key());
    if (change.value() != null) {
      spell(line, "value", change.value());
    }
    if (change.expiresAt() != null) {
      line.put("expires_at", change.expiresAt().toString());
    }
    Terminal.print(line);
  }

  private static void spell(ObjectNode line, String name, Bytes bytes) {
    if (bytes.isText()) {
      line.put(name, bytes.toString());
    } else {
      line.put(name + "_base64", bytes.base64());
    }
  }
}
