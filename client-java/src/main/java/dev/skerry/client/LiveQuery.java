package dev.skerry.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The result of a query, kept up to date. */
public final class LiveQuery<T> extends Subscription {
  private static final Comparator<String> BYTE_ORDER =
      Comparator.comparing(id -> id.getBytes(UTF_8), Arrays::compareUnsigned);

  /**
   * The result, and how it differs from the one that the listener saw last. In the first update
   * everything is added.
   *
   * @param documents in the query's order, or else by id
   */
  public record Update<T>(
      List<Document<T>> documents,
      List<Document<T>> added,
      List<Document<T>> updated,
      List<String> removed) {}

  private record Shown<T>(JsonNode source, Document<T> document) {}

  private final Class<T> type;
  private final Consumer<Update<T>> listener;
  private final boolean sorted;

  /** The server's result. Frames land here, so a slow listener skips states and holds none up. */
  private final Map<String, JsonNode> latest;

  private Map<String, Shown<T>> shown = Map.of(); // Belongs to the mailbox.
  private volatile List<Document<T>> documents = List.of();

  LiveQuery(RealtimeSocket socket, ObjectNode query, Class<T> type, Consumer<Update<T>> listener) {
    super(socket, query.put("type", "subscribe"));
    this.type = type;
    this.listener = listener;
    sorted = query.has("sort");
    latest = sorted ? new LinkedHashMap<>() : new TreeMap<>(BYTE_ORDER);
  }

  /** The result as of the latest update. It stays as it is while the connection is down. */
  public List<Document<T>> documents() {
    return documents;
  }

  @Override
  void receive(JsonNode frame) {
    synchronized (latest) {
      if (frame.has("documents")) {
        latest.clear();
      }
      frame.path("removed").forEach(id -> latest.remove(id.asString()));
      for (var part : List.of("documents", "added", "updated")) {
        frame.path(part).forEach(document -> latest.put(document.path("id").asString(), document));
      }
      for (var id : frame.path("order")) {
        latest.put(id.asString(), requireNonNull(latest.remove(id.asString())));
      }
    }
    if (mailbox.backlog() == 0) {
      mailbox.post(this::show);
    }
  }

  private void show() {
    Update<T> update;
    try {
      update = catchUp();
    } catch (JacksonException e) {
      stop(new SkerryException("unreadable_result", String.valueOf(e.getMessage()), false, e));
      return;
    }
    documents = update.documents();
    boolean first = started.complete(null);
    boolean changed =
        !(update.added().isEmpty() && update.updated().isEmpty() && update.removed().isEmpty());
    if ((first || changed) && !outcome.isDone()) {
      listener.accept(update);
    }
  }

  /** Comparing whole results makes a new snapshot after a reconnect look like any other change. */
  private Update<T> catchUp() {
    List<JsonNode> sources;
    synchronized (latest) {
      sources = List.copyOf(latest.values());
    }
    var next = new LinkedHashMap<String, Shown<T>>();
    var added = new ArrayList<Document<T>>();
    var updated = new ArrayList<Document<T>>();
    for (var source : sources) {
      var id = source.path("id").asString();
      var before = shown.get(id);
      if (before != null && before.source().equals(source)) {
        next.put(id, before);
      } else {
        var document = Document.read(source, type);
        next.put(id, new Shown<>(source, document));
        (before == null ? added : updated).add(document);
      }
    }
    var removed = shown.keySet().stream().filter(id -> !next.containsKey(id)).toList();
    shown = next;
    return new Update<>(
        next.values().stream().map(Shown::document).toList(),
        List.copyOf(added),
        List.copyOf(updated),
        removed);
  }
}
