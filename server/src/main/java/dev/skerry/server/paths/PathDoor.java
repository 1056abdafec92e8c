package dev.skerry.server.paths;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Scope;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.shard.Shard;
import dev.skerry.server.access.AdminToken;
import dev.skerry.server.commands.CommandErrorsDoor;
import dev.skerry.server.http.Exchange;
import dev.skerry.server.http.RequestMeters;
import dev.skerry.server.http.SocketProtocol;
import dev.skerry.server.http.WebSocket;
import java.util.LinkedHashMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Upgrades requests for {@code /}, and holds what their connections share. */
public final class PathDoor implements CommandErrorsDoor {
  private static final int MAX_TABLES_REPORTED = 1000;
  private static final long TIME_TO_LOG_IN_NANOS = TimeUnit.SECONDS.toNanos(5);

  final Shard shard;
  final Scope scope;
  final PathSettings settings;
  final Sessions sessions;
  final Executor workers;
  final RequestMeters.Meter meter;
  private final Semaphore connections;

  /** The sockets that have not logged in, with when each came, oldest first. */
  private final LinkedHashMap<WebSocket, Long> strangers = new LinkedHashMap<>();

  private final Set<String> truncatedTables = ConcurrentHashMap.newKeySet();

  public PathDoor(
      Shard shard,
      Scope scope,
      PathSettings settings,
      AdminToken admin,
      Executor workers,
      RequestMeters meters) {
    this.shard = shard;
    this.scope = scope;
    this.settings = settings;
    this.workers = workers;
    sessions = new Sessions(settings, admin);
    connections = new Semaphore(settings.maxConnections());
    meter = meters.meter("path");
  }

  @Override
  public boolean serves(String path) {
    return path.equals("/");
  }

  @Override
  public void handle(Exchange exchange) {
    if (!exchange.asksForSocket()) {
      throw new Failure(Failure.Code.NOT_FOUND, "/ takes only WebSocket connections");
    }
    if (!connections.tryAcquire()) {
      dropOldestStranger();
      throw new Failure(Failure.Code.OVERLOADED, "too many sockets are open");
    }
    exchange.upgrade(settings.maxMessageBytes(), this::admit);
  }

  private synchronized SocketProtocol admit(WebSocket socket) {
    strangers.put(socket, System.nanoTime());
    return new PathConnection(this, socket);
  }

  synchronized void forgetStranger(WebSocket socket) {
    strangers.remove(socket);
  }

  /** Makes room for the refused client's next try. */
  private synchronized void dropOldestStranger() {
    var oldest = strangers.firstEntry();
    if (oldest != null && System.nanoTime() - oldest.getValue() > TIME_TO_LOG_IN_NANOS) {
      strangers.pollFirstEntry().getKey().drop();
    }
  }

  void connectionClosed(WebSocket socket) {
    forgetStranger(socket);
    connections.release();
  }

  /** Once for each table. */
  boolean mayLogTruncation(Bytes table) {
    return truncatedTables.size() < MAX_TABLES_REPORTED && truncatedTables.add(table.toString());
  }
}
