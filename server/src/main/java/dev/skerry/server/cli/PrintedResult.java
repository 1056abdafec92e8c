package dev.skerry.server.cli;

import dev.skerry.client.Document;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Remembers which revisions have been printed, and prints what differs from them. */
final class PrintedResult {
  private final boolean sorted;
  private final Map<String, Long> revisions = new HashMap<>();
  private List<String> order = List.of();
  private boolean complete;

  PrintedResult(boolean sorted) {
    this.sorted = sorted;
  }

  /** Takes the whole result. */
  synchronized void replace(Stream<Document<JsonNode>> documents) {
    var ids = new ArrayList<String>();
    documents.forEach(
        document -> {
          ids.add(document.id());
          put(document);
        });
    var kept = new HashSet<>(ids);
    revisions.keySet().stream()
        .filter(id -> !kept.contains(id))
        .sorted()
        .toList()
        .forEach(this::remove);
    if (sorted) {
      if (complete && !ids.equals(order)) {
        var line = Terminal.line("order");
        ids.forEach(line.putArray("ids")::add);
        Terminal.print(line);
      }
      order = ids;
    }
    complete = true;
  }

  synchronized void put(Document<JsonNode> document) {
    var before = revisions.put(document.id(), document.revision());
    if (before == null || before != document.revision()) {
      var line =
          Terminal.line(before != null ? "updated" : complete ? "added" : "current")
              .put("id", document.id())
              .put("revision", document.revision())
              .set("value", document.value());
      Terminal.print(
          document.expiresAtMs() == null
              ? line
              : line.put("expires_at_ms", document.expiresAtMs()));
    }
  }

  synchronized void remove(String id) {
    if (revisions.remove(id) != null) {
      Terminal.print(Terminal.line("removed").put("id", id));
    }
  }
}
