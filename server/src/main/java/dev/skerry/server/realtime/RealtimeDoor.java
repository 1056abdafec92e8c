package dev.skerry.server.realtime;

import dev.skerry.engine.shard.Shard;
import dev.skerry.server.access.Gate;
import dev.skerry.server.commands.CommandErrorsDoor;
import dev.skerry.server.http.Exchange;
import java.util.concurrent.Executor;

/** Upgrades requests for {@code /v1/ws}, and holds what their connections share. */
public final class RealtimeDoor implements CommandErrorsDoor {
  static final int MAX_MESSAGE_BYTES = 1 << 20;

  final Shard shard;
  final Gate gate;
  final LiveQueries live;
  final Channels channels;
  final Executor workers;

  public RealtimeDoor(Shard shard, Gate gate, LiveQueries live, Executor workers) {
    this.shard = shard;
    this.gate = gate;
    this.live = live;
    this.workers = workers;
    channels = new Channels(live.backlog);
  }

  @Override
  public boolean serves(String path) {
    return path.equals("/v1/ws");
  }

  @Override
  public void handle(Exchange exchange) {
    exchange.upgrade(MAX_MESSAGE_BYTES, socket -> new RealtimeConnection(this, socket));
  }
}
