package dev.skerry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.client.Document;
import dev.skerry.client.Grant;
import dev.skerry.client.Query;
import dev.skerry.client.Skerry;
import dev.skerry.client.SkerryException;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Prints a query's result and its changes: from a live query, or else from the event log. */
final class CollectionWatch {
  private static final int EVENTS_PER_READ = 1000;

  private final Skerry skerry;
  private final String collection;
  private final Query query;
  private final @Nullable String onlyId;
  private final boolean sorted;
  private final PrintedResult printed;

  /** The last event that has been printed, or null if the result has to be read afresh. */
  private @Nullable Long sequence;

  CollectionWatch(Skerry skerry, String collection, Query query) {
    this.skerry = skerry;
    this.collection = collection;
    this.query = query;
    onlyId = query.toJson().path("id").asString(null);
    sorted = query.toJson().has("sort");
    printed = new PrintedResult(sorted);
  }

  void follow() {
    try {
      followLiveQuery();
    } catch (SkerryException e) {
      if (!e.is("overloaded") && !e.is("response_too_large")) {
        throw e;
      }
      Terminal.note("too much for a live query (" + e.getMessage() + "); following the event log");
      Watch.repeat(this::followEvents);
    }
  }

  private void followLiveQuery() {
    var grant =
        Grant.to("watch-" + UUID.randomUUID()).permissions("subscribe").resources(collection);
    var pipeClosed = new CompletableFuture<Void>();
    try (var realtime = skerry.realtime(grant)) {
      var live =
          realtime.watch(
              collection,
              JsonNode.class,
              query,
              update -> {
                try {
                  printed.replace(update.documents().stream());
                } catch (Terminal.Closed e) {
                  pipeClosed.completeExceptionally(e);
                }
              });
      CompletableFuture.anyOf(live.ended(), pipeClosed).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /** An event says only where to look: a patch carries no value, and the server owns the filter. */
  private boolean followEvents() {
    if (sequence == null) {
      long latest = skerry.call("scope.stats", Map.of()).run().path("event_sequence").asLong();
      printAll();
      sequence = latest;
    }
    JsonNode events;
    try {
      events =
          skerry
              .call("event.read", Map.of("after", sequence, "limit", EVENTS_PER_READ))
              .run()
              .path("events");
    } catch (SkerryException e) {
      if (!e.is("history_unavailable")) {
        throw e;
      }
      sequence = null;
      return true;
    }
    if (events.isEmpty()) {
      return false;
    }
    var ids =
        events
            .valueStream()
            .filter(this::changesADocument)
            .map(event -> event.at("/data/id").asString())
            .filter(id -> onlyId == null || onlyId.equals(id))
            .distinct()
            .toList();
    if (events.valueStream().anyMatch(this::clearsTheCollection) || (sorted && !ids.isEmpty())) {
      printAll();
    } else {
      ids.forEach(this::printOne);
    }
    sequence = events.get(events.size() - 1).path("sequence").asLong();
    return true;
  }

  private boolean changesADocument(JsonNode event) {
    return event.path("kind").asString().startsWith("document.")
        && event
            .path("resource")
            .asString()
            .startsWith(HexFormat.of().formatHex(collection.getBytes(UTF_8)) + "/");
  }

  private boolean clearsTheCollection(JsonNode event) {
    return event.path("kind").asString().equals("collection.cleared")
        && event.at("/data/collection").asString().equals(collection);
  }

  private void printAll() {
    printed.replace(
        onlyId != null
            ? find(onlyId).stream()
            : skerry.collection(collection, JsonNode.class).stream(query));
  }

  private void printOne(String id) {
    find(id).ifPresentOrElse(printed::put, () -> printed.remove(id));
  }

  private Optional<Document<JsonNode>> find(String id) {
    return skerry.collection(collection, JsonNode.class).getIf(id, query).run();
  }
}
