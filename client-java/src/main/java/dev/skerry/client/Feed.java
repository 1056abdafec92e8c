package dev.skerry.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A place in the key feed, for one thread. After a failure it can be read on, and skips nothing.
 */
public final class Feed {
  public static final String HEAD = "head";
  public static final String OLDEST = "oldest";

  private static final Duration LONG_POLL = Duration.ofSeconds(30);

  /** {@code value} is null for a delete, and if the server's feed records keys only. */
  public record Change(
      long sequence,
      boolean deleted,
      Bytes key,
      @Nullable Bytes value,
      @Nullable Instant expiresAt) {
    static Change read(JsonNode change) {
      var item = Keys.Item.read(change);
      return new Change(
          change.path("sequence").asLong(),
          change.path("op").asString().equals("delete"),
          item.key(),
          item.value(),
          item.expiresAt());
    }
  }

  private final Endpoint endpoint;
  private final Supplier<String> token;
  private final Queue<Change> unread = new ArrayDeque<>();
  private String pageStart;
  private String pageEnd;

  Feed(Endpoint endpoint, Supplier<String> token, String from) {
    this.endpoint = endpoint;
    this.token = token;
    pageStart = from;
    pageEnd = from;
    // The head moves, so a poll that was repeated from there would skip changes.
    if (from.equals(HEAD)) {
      fetch(Duration.ZERO);
    }
  }

  /** The next change, or empty if none commits within {@code wait}, which is at most a minute. */
  public Optional<Change> poll(Duration wait) {
    if (unread.isEmpty()) {
      fetch(wait);
    }
    return Optional.ofNullable(unread.poll());
  }

  /** Never ends: it waits for each change. */
  public Stream<Change> stream() {
    return Page.stream(unused -> new Page<>(poll(LONG_POLL).stream().toList(), pageEnd));
  }

  /** Where to resume. If it is taken in the middle of a page, that page is read again. */
  public String cursor() {
    return unread.isEmpty() ? pageEnd : pageStart;
  }

  private void fetch(Duration wait) {
    var query =
        "from="
            + URLEncoder.encode(pageEnd, UTF_8)
            + (wait.toMillis() > 0 ? "&wait=" + wait.toMillis() + "ms" : "");
    var page = endpoint.get("/v1/changes?" + query, wait, token);
    unread.addAll(Json.list(page.path("changes"), Change::read));
    pageStart = pageEnd;
    pageEnd = page.path("next").asString();
  }
}
