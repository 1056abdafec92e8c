package dev.skerry.server.realtime;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.TimeSource;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.routing.Topic;
import io.netty.channel.EventLoop;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** One scope's channels and rosters. Its lock puts each topic's messages in one order. */
final class Lounge {
  private static final long RENEW_SECONDS = 5;

  final Scopes.Name scope;

  /** Guarded by {@link Channels}. */
  int sockets;

  private final Backlog backlog;

  /** By stem and then by pattern, so a message meets only the patterns that may match it. */
  private final Map<String, Map<Topic, Set<Feed>>> listeners = new HashMap<>();

  private final Map<Topic, Roster> rosters = new HashMap<>();

  Lounge(Scopes.Name scope, Backlog backlog) {
    this.scope = scope;
    this.backlog = backlog;
  }

  /** The start of a message about a topic. */
  JsonBuilder begin(String type, Bytes topic, int moreBytes) {
    return Roster.about(
        new JsonBuilder(192 + topic.length() + moreBytes).open('{'), type, scope, topic);
  }

  synchronized void listen(Bytes pattern, Feed feed, long now) {
    var wanted = Topic.of(pattern.toString());
    listeners
        .computeIfAbsent(wanted.stem(), _ -> new HashMap<>())
        .computeIfAbsent(wanted, _ -> new LinkedHashSet<>())
        .add(feed);
    feed.outbox.say(feed, JsonBuilder.object().put("type", "joined").put("topic", pattern));
    for (var topic : wanted.hasWildcard() ? rosters.keySet() : Set.of(wanted)) {
      var roster = rosters.get(topic);
      if (roster != null && wanted.matches(topic) && backlog.hasRoom()) {
        try (var message = backlog.ephemeral(roster.describe(now))) {
          feed.send(message);
        }
      }
    }
  }

  synchronized void stopListening(Bytes pattern, Feed feed) {
    var wanted = Topic.of(pattern.toString());
    var patterns = requireNonNull(listeners.get(wanted.stem()));
    patterns.computeIfPresent(
        wanted, (_, feeds) -> feeds.remove(feed) && feeds.isEmpty() ? null : feeds);
    if (patterns.isEmpty()) {
      listeners.remove(wanted.stem());
    }
  }

  /** The listeners are woken through {@code via}. */
  synchronized void send(Bytes topic, JsonText text, Executor via) {
    var sent = Topic.of(topic.toString());
    try (var message = backlog.ephemeral(text)) {
      for (var stem : sent.stems()) {
        listeners
            .getOrDefault(stem, Map.of())
            .forEach(
                (pattern, feeds) -> {
                  if (pattern.matches(sent)) {
                    feeds.forEach(feed -> feed.outbox.add(feed, message, via));
                  }
                });
      }
    }
  }

  /** Sets a member's state. If the roster is new, the loop renews it from now on. */
  synchronized void arrive(Bytes topic, Roster.Member member, EventLoop loop, TimeSource time) {
    var key = Topic.of(topic.toString());
    var known = rosters.get(key);
    var roster = known == null ? new Roster(scope, topic) : known;
    roster.put(member);
    if (known == null) {
      rosters.put(key, roster);
      roster.renewal =
          loop.scheduleWithFixedDelay(
              () -> announce(roster, loop, time), RENEW_SECONDS, RENEW_SECONDS, TimeUnit.SECONDS);
    }
    announce(roster, loop, time);
  }

  private synchronized void announce(Roster roster, EventLoop loop, TimeSource time) {
    if (!roster.isEmpty() && backlog.hasRoom()) {
      send(roster.topic, roster.describe(time.wallMillis()), loop);
    }
  }

  synchronized void depart(Bytes topic, String session) {
    var key = Topic.of(topic.toString());
    var roster = requireNonNull(rosters.get(key));
    roster.remove(session);
    if (roster.isEmpty()) {
      rosters.remove(key);
      requireNonNull(roster.renewal).cancel(false);
    }
    send(
        topic, begin("presence_leave", topic, 0).put("session_id", session).build(), Runnable::run);
  }
}
