package dev.skerry.server;

import dev.skerry.engine.Command;
import dev.skerry.engine.Failure;
import dev.skerry.engine.Scope;
import dev.skerry.engine.TimeSource;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.log.CommitLog;
import dev.skerry.engine.shard.Shard;
import dev.skerry.engine.shard.ShardSettings;
import dev.skerry.engine.store.DiskGuard;
import dev.skerry.engine.store.Store;
import dev.skerry.engine.store.StoreSettings;
import dev.skerry.features.Features;
import dev.skerry.features.jobs.Receivers;
import dev.skerry.features.kv.Feed;
import dev.skerry.server.access.AdminToken;
import dev.skerry.server.commands.CommandDoor;
import dev.skerry.server.http.Door;
import dev.skerry.server.http.HttpServer;
import dev.skerry.server.http.RequestMeters;
import dev.skerry.server.kv.KvDoor;
import dev.skerry.server.ops.Gauges;
import dev.skerry.server.ops.OpsDoor;
import dev.skerry.server.paths.PathDoor;
import dev.skerry.server.realtime.LiveQueries;
import dev.skerry.server.realtime.RealtimeDoor;
import dev.skerry.server.webhooks.SigningKey;
import dev.skerry.server.webhooks.Webhooks;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running Skerry. */
public final class Server implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Server.class);
  private static final long MIB = 1 << 20;

  /** Longer than a write may wait for its commit. */
  private static final Duration DRAIN_TIME = Duration.ofSeconds(12);

  /** Newest first, which is the order to close them in. */
  private final Deque<AutoCloseable> parts = new ArrayDeque<>();

  private final InetSocketAddress address;

  /** Returns once the server answers requests. */
  public Server(Settings settings, TimeSource time, BiFunction<Store, DiskGuard, CommitLog> logs)
      throws IOException {
    try {
      address = assemble(settings, time, logs);
    } catch (IOException | RuntimeException e) {
      close();
      throw e;
    }
  }

  private InetSocketAddress assemble(
      Settings settings, TimeSource time, BiFunction<Store, DiskGuard, CommitLog> logs)
      throws IOException {
    var folder = own(DataFolder.open(settings.data()));
    var token =
        settings.adminToken() != null
            ? settings.adminToken()
            : AdminToken.keptIn(DataFolder.adminTokenIn(settings.data()));

    var key =
        SigningKey.choose(
            settings.webhooks().key(),
            token,
            settings.adminToken() != null,
            DataFolder.webhookKeyIn(settings.data()));
    var receivers = new Receivers(settings.webhooks().allowed(), key.revealsAdminToken());
    // On a small disk, the usual sizes would leave no room for data.
    long memtableBytes = Math.clamp(folder.diskBytes() / 32, MIB, 64 * MIB);
    long reserveBytes =
        Objects.requireNonNullElse(
            settings.diskReserveBytes(), Math.min(folder.diskBytes() / 8, 256 * MIB));
    var store =
        own(
            Store.open(
                new StoreSettings(
                    folder.shard(), memtableBytes, settings.cacheBytes(), settings.salvage())));
    var disk = own(new DiskGuard(store, folder.ballast(), reserveBytes, folder::freeBytes));
    var log = own(logs.apply(store, disk));
    var shard =
        own(
            Shard.start(
                store,
                log,
                new ShardSettings(Features.TIMERS, time, disk::hasRoom, settings.resetClock())));
    disk.start();
    var home = prepareHome(shard, settings);

    var registry = new PrometheusRegistry();
    var meters = new RequestMeters(registry);
    var gauges = new Gauges(registry);
    gauges.watch(store, disk, shard, home);
    var workers =
        own(
            Executors.newFixedThreadPool(
                Runtime.getRuntime().availableProcessors(),
                Thread.ofPlatform().name("skerry-worker-", 0).daemon().factory()));
    var gate = token.gate(shard.database(), time);
    var live = own(new LiveQueries(shard));
    gauges.watch(live);
    var doors =
        List.<Door>of(
            new OpsDoor(shard, disk, token, registry, workers, meters),
            new CommandDoor(
                shard, Features.actions(settings.homeScope(), receivers), gate, workers, meters),
            new RealtimeDoor(shard, gate, live, workers),
            new PathDoor(shard, home, settings.paths(), token, workers, meters),
            new KvDoor(shard, home, settings.homeScope(), gate, workers, meters));
    var http = new HttpServer(settings.listen(), doors, settings.httpLimits(), meters);
    gauges.watch(http);
    own(new Webhooks(shard, key, settings.webhooks().resolver(), receivers, time)).start();
    // The event loops go last, since the other parts hand their answers to them.
    parts.addLast(http);
    parts.addFirst(() -> http.drain(DRAIN_TIME));
    return http.address();
  }

  /** Finds or creates the home scope, and gives its feed the settings. */
  private static Scope prepareHome(Shard shard, Settings settings) {
    var name = settings.homeScope();
    var known = shard.reads().lookUp(Scope.SHARD, rows -> Scopes.find(rows, name)).join();
    if (known.isPresent() && !shard.isWriting()) {
      LOG.warn("The feed keeps its stored settings until the next start");
      return known.get();
    }
    var home =
        known.orElseGet(() -> setUp(shard, Scope.SHARD, txn -> Scopes.findOrCreate(txn, name)));
    setUp(shard, home, txn -> Feed.configure(txn, settings.feedMode(), settings.feedRetention()));
    return home;
  }

  /** Runs even on a nearly full disk, where a shorter retention may be the way out. */
  private static <R> R setUp(Shard shard, Scope scope, Command<R> step) {
    try {
      return shard.submit(scope, Command.essential(step)).settled().join();
    } catch (CompletionException e) {
      throw Failure.from(e);
    }
  }

  public InetSocketAddress address() {
    return address;
  }

  private <T extends AutoCloseable> T own(T part) {
    parts.addFirst(part);
    return part;
  }

  /** Stops listening, commits and answers what was accepted, and closes the store. */
  @Override
  public void close() {
    for (var part = parts.poll(); part != null; part = parts.poll()) {
      try {
        part.close();
      } catch (Exception e) {
        LOG.error("A part of the server did not close cleanly", e);
      }
    }
  }
}
