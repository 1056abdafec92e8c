package dev.skerry.features.live;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.documents.Document;
import dev.skerry.features.documents.Selection;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.scopes.Event;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What the subscribers of one selection have been sent, and how it differs from what now matches.
 */
public final class LiveResult {
  public static final int MAX_DOCUMENTS = 5000;
  private static final int SPARE_MATCHES = 16;

  /** What a document's id, revision and deadline add to its value in a message. */
  private static final int FRAMING_BYTES = 40;

  public final Selection selection;
  private final LiveCollection collection;
  private final Window window;
  private final Map<Bytes, Selection.Match> shown = new HashMap<>();
  private final Set<Bytes> touched = new HashSet<>();
  private long shownBytes;
  private long sequence = -1;

  LiveResult(Selection selection, LiveCollection collection) {
    this.selection = selection;
    this.collection = collection;
    window = new Window(this, collection, selection.order());
    window.capacity = isTop() ? 2 * selection.limit() + SPARE_MATCHES : wanted();
  }

  private boolean isTop() {
    return selection.limit() != 0;
  }

  /** One more than the bound tells that a result is over it. */
  private int wanted() {
    return isTop() ? selection.limit() : MAX_DOCUMENTS + 1;
  }

  /**
   * Returns the search for {@link #load}, which any thread may run on rows that it pins from now
   * on.
   */
  public Function<Rows, Selection.Candidates> beginLoad() {
    window.widen();
    int count = window.capacity;
    return rows -> selection.candidates(rows, count);
  }

  /** The rows may be newer than those searched, since every change meanwhile has been offered. */
  public void load(Rows rows, Selection.Candidates found) {
    window.narrowTo(found.boundary());
    reread(rows, window.ids());
    reread(rows, found.ids());
    if (needsLoad()) {
      // Writes used the spare matches up while they were being found.
      window.capacity = Math.min(2 * window.capacity, 2 * MAX_DOCUMENTS);
    }
  }

  public boolean needsLoad() {
    return !window.starved && !window.holdsFirst(wanted());
  }

  /** Finds the documents that have expired, but have not been swept yet. */
  public void dropExpired(Rows rows) {
    reread(rows, window.ids());
  }

  /** For when the scope was dropped, after which an old revision may stand for a new value. */
  public void forgetRevisions() {
    shown.replaceAll((id, match) -> new Selection.Match(id, match.orderKey(), 0, match.bytes()));
  }

  private void reread(Rows rows, List<Bytes> ids) {
    ids.forEach(id -> offer(id, collection.find(rows, id)));
  }

  /** Returns whether the result may have changed. */
  boolean offer(Bytes id, @Nullable Document document) {
    return window.set(id, document == null ? null : selection.match(document));
  }

  /** The window calls this for each id that it takes in, changes or lets go. */
  void touch(Bytes id, boolean held) {
    if (isTop()) {
      return;
    }
    if (held || shown.containsKey(id)) {
      touched.add(id);
    } else {
      touched.remove(id);
    }
  }

  void empty() {
    window.ids().forEach(id -> window.set(id, null));
  }

  /**
   * Catches up with the window, and returns the {@code changes} message if there is a difference.
   */
  public @Nullable JsonText advance(Rows rows, boolean describe) {
    if (window.starved) {
      throw Allowance.exhausted();
    }
    if (!isTop() && window.ranked().size() > MAX_DOCUMENTS) {
      throw new Failure(
          Failure.Code.OVERLOADED,
          "a live query may match %d documents; narrow it, or give sort and limit"
              .formatted(MAX_DOCUMENTS));
    }
    var added = new ArrayList<Selection.Match>();
    var updated = new ArrayList<Selection.Match>();
    var removed = new ArrayList<Bytes>();
    wantedById()
        .forEach(
            (id, match) -> {
              var now = match.orElse(null);
              var before = now == null ? shown.remove(id) : shown.put(id, now);
              shownBytes += bytesOf(now) - bytesOf(before);
              if (now == null && before != null) {
                removed.add(id);
              } else if (now != null && !now.equals(before)) {
                (before == null ? added : updated).add(now);
              }
            });
    if (shownBytes > Actions.MAX_RESULT_BYTES) {
      throw new Failure(
          Failure.Code.RESULT_TOO_LARGE, "a live query's documents may be 4 MiB together");
    }
    if (added.isEmpty() && updated.isEmpty() && removed.isEmpty()) {
      return null;
    }
    // An expiry can be seen before its event is logged, and a dropped scope counts from 0 again.
    sequence = Math.max(Event.latest(rows), sequence + 1);
    return describe ? changes(rows, added, updated, removed) : null;
  }

  /** Each id that may differ from what was shown, with what it should now be. */
  private SortedMap<Bytes, Optional<Selection.Match>> wantedById() {
    var wanted = new TreeMap<Bytes, Optional<Selection.Match>>();
    if (isTop()) {
      shown.keySet().forEach(id -> wanted.put(id, Optional.empty()));
      visible().forEach(match -> wanted.put(match.id(), Optional.of(match)));
    } else {
      touched.forEach(id -> wanted.put(id, Optional.ofNullable(window.get(id))));
      touched.clear();
    }
    return wanted;
  }

  private JsonText changes(
      Rows rows, List<Selection.Match> added, List<Selection.Match> updated, List<Bytes> removed) {
    var message = JsonBuilder.object().put("type", "changes").put("sequence", sequence);
    describe(rows, message.name("added"), added);
    describe(rows, message.name("updated"), updated);
    removed.forEach(message.name("removed").open('[')::string);
    message.close(']');
    if (isTop()) {
      message.name("order").open('[');
      visible().forEach(match -> message.string(match.id()));
      message.close(']');
    }
    return message.build();
  }

  /** Call after {@link #advance}, with the same rows. */
  public JsonText snapshot(Rows rows) {
    sequence = Math.max(Event.latest(rows), sequence);
    var message = JsonBuilder.object().put("type", "snapshot").put("sequence", sequence);
    describe(rows, message.name("documents"), visible());
    return message.build();
  }

  private List<Selection.Match> visible() {
    return window.ranked().stream().limit(wanted()).toList();
  }

  private void describe(Rows rows, JsonBuilder out, List<Selection.Match> matches) {
    out.open('[');
    matches.forEach(match -> out.value(selection.describe(rows, match)));
    out.close(']');
  }

  private static long bytesOf(Selection.@Nullable Match match) {
    return match == null ? 0 : match.bytes() + match.id().length() + FRAMING_BYTES;
  }
}
