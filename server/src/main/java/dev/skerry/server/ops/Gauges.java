package dev.skerry.server.ops;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.shard.Shard;
import dev.skerry.engine.store.DiskGuard;
import dev.skerry.engine.store.Store;
import dev.skerry.engine.store.View;
import dev.skerry.server.http.HttpServer;
import dev.skerry.server.realtime.LiveQueries;
import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.core.metrics.Info;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.util.concurrent.CompletionException;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.slf4j.LoggerFactory;

/** The metrics that are read off the server's parts at each scrape. */
public final class Gauges {
  private final PrometheusRegistry registry;

  public Gauges(PrometheusRegistry registry) {
    this.registry = registry;
    Info.builder()
        .name("skerry_build_info")
        .help("The running version")
        .labelNames("version", "mode")
        .register(registry)
        .setLabelValues(Version.CURRENT, "standalone");
    var runtime = Runtime.getRuntime();
    gauge(
        "heap_used_bytes", "Java heap in use", () -> runtime.totalMemory() - runtime.freeMemory());
  }

  public void watch(Store store, DiskGuard disk, Shard shard, Scope home) {
    CounterWithCallback.builder()
        .name("skerry_commits_total")
        .help("Batches committed, which is the newest revision")
        .callback(report -> report.call((double) store.position().revision()))
        .register(registry);
    gauge("epoch", "Rises at each start, and after a failed write", () -> store.position().epoch());
    gauge("writable", "1 while the commit log takes writes", () -> shard.isWriting() ? 1 : 0);
    gauge("write_queue_bytes", "Commands that have not settled", shard::queuedBytes);
    gauge("disk_free_bytes", "Free space on the data folder's disk", disk::freeBytes);
    gauge("disk_full", "1 while writes that add data are refused", () -> disk.hasRoom() ? 0 : 1);
    stored("table_bytes", "Size of the store's files, without its log", store, View::tableBytes);
    stored(
        "compaction_backlog_bytes",
        "Data that compaction has yet to rewrite",
        store,
        View::pendingCompactionBytes);
    stored(
        "tombstone_runs",
        "Scans slowed by deleted rows since the store opened",
        store,
        View::tombstoneRuns);
    gauge(
        "logical_bytes",
        "Size of the home scope before compression",
        () -> shard.reads().lookUp(home, Rows::logicalBytes).join());
  }

  public void watch(LiveQueries live) {
    gauge("live_queries", "Distinct live queries", live::count);
    gauge("realtime_backlog_bytes", "Messages that wait for realtime sockets", live::backlogBytes);
  }

  public void watch(HttpServer http) {
    gauge("connections", "Open client connections", http::connectionCount);
    gauge("transit_bytes", "Requests and answers held in memory", http::heldBytes);
  }

  private void stored(String name, String help, Store store, ToLongFunction<View> reading) {
    gauge(
        name,
        help,
        () -> {
          try (var view = store.pin()) {
            return reading.applyAsLong(view);
          }
        });
  }

  private void gauge(String name, String help, LongSupplier reading) {
    GaugeWithCallback.builder()
        .name("skerry_" + name)
        .help(help)
        .callback(report -> readInto(value -> report.call((double) value), reading))
        .register(registry);
  }

  /** A scrape matters most when the store has failed, so one missing series must not end it. */
  private static void readInto(LongConsumer report, LongSupplier reading) {
    try {
      report.accept(reading.getAsLong());
    } catch (Failure | CompletionException unreadable) {
      LoggerFactory.getLogger(Gauges.class).debug("A metric cannot be read", unreadable);
    }
  }
}
