package dev.skerry.server.realtime;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.documents.Selection;
import dev.skerry.server.commands.CommandErrors;
import dev.skerry.server.http.MemoryBudget;
import dev.skerry.server.http.WebSocket;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** What one socket follows under one capability. Event loop only. */
final class Subscriptions {
  private static final int MAX_NAMED = 100;

  private record Channel(Bytes pattern, Feed feed) {}

  private final RealtimeDoor door;
  private final WebSocket socket;
  private final Outbox outbox;
  private final Lounge lounge;

  // By name, which is null for the one of each that has none.
  private final Map<@Nullable Bytes, Following> queries = new HashMap<>(2);
  private final Map<@Nullable Bytes, Channel> channels = new HashMap<>(2);

  private @Nullable Following starting;
  private @Nullable Bytes presentOn;
  private int presenceBytes;

  Subscriptions(RealtimeDoor door, WebSocket socket, Outbox outbox, Lounge lounge) {
    this.door = door;
    this.socket = socket;
    this.outbox = outbox;
    this.lounge = lounge;
  }

  /**
   * The query that had the name goes on until this one has its snapshot. Then {@code answered}
   * runs.
   */
  void follow(@Nullable Bytes name, Selection selection, int textBytes, Runnable answered) {
    requireRoom(queries, name);
    starting = new Following(name, queries.get(name), answered);
    door.live.subscribe(new LiveQuery.Key(lounge.scope, selection), textBytes, starting);
  }

  void listen(@Nullable Bytes name, Bytes pattern) {
    requireRoom(channels, name);
    var channel = new Channel(pattern, new Feed(outbox, name));
    stop(channels.put(name, channel));
    lounge.listen(pattern, channel.feed, door.gate.time().wallMillis());
  }

  private static void requireRoom(Map<@Nullable Bytes, ?> held, @Nullable Bytes name) {
    if (name != null
        && !held.containsKey(name)
        && held.size() - (held.containsKey(null) ? 1 : 0) == MAX_NAMED) {
      throw new Failure(
          Failure.Code.OVERLOADED,
          "a socket may hold " + MAX_NAMED + " named subscriptions of each kind");
    }
  }

  void unsubscribe(@Nullable Bytes name) {
    stop(queries.remove(name));
    stop(channels.remove(name));
  }

  void bePresent(Bytes topic, Roster.Member member) {
    int bytes = member.state().length();
    if (!socket.reserve(bytes)) {
      throw MemoryBudget.exhausted();
    }
    int unused = bytes;
    try {
      lounge.arrive(topic, member, socket.loop(), door.gate.time());
      if (presentOn != null && !presentOn.equals(topic)) {
        lounge.depart(presentOn, member.session());
      }
      presentOn = topic;
      unused = presenceBytes;
      presenceBytes = bytes;
    } finally {
      socket.reserve(-unused);
    }
  }

  void endAll(String session) {
    stop(starting);
    starting = null;
    queries.values().forEach(this::stop);
    queries.clear();
    channels.values().forEach(this::stop);
    channels.clear();
    if (presentOn != null) {
      lounge.depart(presentOn, session);
      socket.reserve(-presenceBytes);
      presentOn = null;
      presenceBytes = 0;
    }
  }

  private void stop(@Nullable Following query) {
    if (query != null) {
      outbox.end(query.feed);
      door.live.unsubscribe(query);
    }
  }

  private void stop(@Nullable Channel channel) {
    if (channel != null) {
      lounge.stopListening(channel.pattern, channel.feed);
    }
  }

  private final class Following implements Subscriber {
    final Feed feed;
    private final @Nullable Bytes name;
    private final @Nullable Feed replaced;
    private final Runnable answered;

    /** Live queries' thread only. */
    private boolean running;

    Following(@Nullable Bytes name, @Nullable Following replaced, Runnable answered) {
      this.name = name;
      this.replaced = replaced == null ? null : replaced.feed;
      this.answered = answered;
      feed = new Feed(outbox, name);
    }

    @Override
    public void started(Backlog.Message snapshot) {
      running = true;
      if (replaced != null) {
        outbox.end(replaced);
      }
      feed.send(snapshot);
      onLoop(() -> settle(true));
    }

    @Override
    public void changed(Backlog.Message changes) {
      feed.send(changes);
    }

    @Override
    public void failed(Failure reason) {
      if (running && name == null) {
        outbox.finishFor(feed, CommandErrors.frame(reason));
        return;
      }
      outbox.say(feed, CommandErrors.frame(reason));
      onLoop(running ? () -> queries.remove(name, this) : () -> settle(false));
    }

    private void onLoop(Runnable task) {
      try {
        socket.loop().execute(task);
      } catch (RejectedExecutionException stopped) {
        // The server is stopping, and the socket has closed with its loop.
      }
    }

    private void settle(boolean accepted) {
      if (starting != null && accepted) {
        stop(queries.put(name, this));
      }
      starting = null;
      answered.run();
    }
  }
}
