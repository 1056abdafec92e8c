package dev.skerry.server.cli;

import dev.skerry.client.Bytes;
import dev.skerry.client.Feed;
import dev.skerry.client.Query;
import dev.skerry.client.Skerry;
import dev.skerry.client.SkerryException;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.NullNode;

/** Runs {@code skerry watch} until its reader goes away or the server refuses it. */
final class Watch {
  /** Short, so that a wrong address is reported soon. Later outages are waited out. */
  private static final Duration RETRY_FOR = Duration.ofSeconds(1);

  private static final Duration PAUSE = Duration.ofMillis(250);
  private static final String DESCENDING = ":desc";

  private Watch() {}

  static void run(WatchCommand flags) throws IOException {
    var server = flags.server;
    var query = queryOf(flags);
    try (var skerry =
        Skerry.at(server.url().resolve("/").toString())
            .token(server.token())
            .scope(server.scope().namespace(), server.scope().partition())
            .retryFor(RETRY_FOR)
            .build()) {
      if (flags.collection == null) {
        var feed =
            skerry.keys().feed(flags.from == WatchCommand.Start.OLDEST ? Feed.OLDEST : Feed.HEAD);
        KeyWatch.follow(feed, Bytes.of(Objects.requireNonNullElse(flags.prefix, "")));
      } else {
        new CollectionWatch(skerry, flags.collection, query).follow();
      }
    } catch (Terminal.Closed e) {
      // As when the output is piped into head.
    } catch (SkerryException e) {
      throw e.is("unavailable")
          ? server.unreachable(e)
          : new IOException(Terminal.harmless(String.valueOf(e.getMessage())), e);
    }
  }

  /** Runs a step again and again, through outages. It pauses when the step finds nothing to do. */
  static void repeat(BooleanSupplier step) {
    while (!Thread.currentThread().isInterrupted()) {
      if (!progresses(step)) {
        pause();
      }
    }
  }

  private static boolean progresses(BooleanSupplier step) {
    try {
      return step.getAsBoolean();
    } catch (SkerryException e) {
      if (!e.isTransient()) {
        throw e;
      }
      return false;
    }
  }

  private static void pause() {
    try {
      Thread.sleep(PAUSE);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static Query queryOf(WatchCommand flags) {
    var query = flags.id == null ? Query.all() : Query.id(flags.id);
    if (flags.filter != null) {
      var filter = parse(flags.filter);
      flags.require(filter.isObject(), "--filter must be a JSON object");
      query = query.with("filter", filter);
    }
    if (flags.where != null) {
      var where = parse(flags.where);
      flags.require(where.isArray(), "--where must be a JSON array");
      query = query.with("where", where);
    }
    if (flags.sort == null || flags.limit == null) {
      return query;
    }
    var field = flags.sort.replaceFirst(":(asc|desc)$", "");
    return (flags.sort.endsWith(DESCENDING) ? query.descending(field) : query.ascending(field))
        .limit(flags.limit);
  }

  private static JsonNode parse(String text) {
    try {
      return JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .build()
          .readTree(text);
    } catch (JacksonException e) {
      return NullNode.getInstance();
    }
  }
}
