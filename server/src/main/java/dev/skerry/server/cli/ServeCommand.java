package dev.skerry.server.cli;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.skerry.engine.Failure;
import dev.skerry.engine.TimeSource;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.log.LocalLog;
import dev.skerry.engine.store.Store;
import dev.skerry.features.kv.Feed;
import dev.skerry.server.Server;
import dev.skerry.server.Settings;
import dev.skerry.server.access.AdminToken;
import dev.skerry.server.http.HttpLimits;
import dev.skerry.server.webhooks.SigningKey;
import dev.skerry.server.webhooks.WebhookSettings;
import dev.skerry.server.webhooks.Webhooks;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code skerry serve}. */
@Command(
    name = "serve",
    description = "Run the server.",
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    footer = {
      "",
      "Each flag is also a variable: --feed-retention is SKERRY_FEED_RETENTION.",
      "The admin token is SKERRY_ADMIN_TOKEN, or else is generated and kept in the data folder."
    })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ServeCommand implements Callable<Integer> {
  @Option(
      names = "--data",
      paramLabel = "DIR",
      defaultValue = "data",
      description = "The data folder. Default: ./data")
  private Path data;

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      defaultValue = "127.0.0.1:7432",
      converter = Converters.Address.class,
      description = "Default: 127.0.0.1:7432")
  private InetSocketAddress listen;

  @Option(
      names = "--feed",
      paramLabel = "MODE",
      description =
          "What the change feed keeps: values, keys or off. Fixed once it is on. Default: values")
  private Feed.@Nullable Mode feedMode;

  @Option(
      names = "--feed-retention",
      paramLabel = "TIME",
      defaultValue = "7d",
      converter = Converters.Retention.class,
      description = "How long changes are kept; 0 is for ever. Default: 7d")
  private Duration feedRetention;

  @Option(
      names = "--home-scope",
      paramLabel = "NAME",
      defaultValue = "app/default",
      converter = Converters.ScopeName.class,
      description = "The scope whose keys are served. Default: app/default")
  private Scopes.Name homeScope;

  @Option(
      names = "--cache-size",
      paramLabel = "SIZE",
      defaultValue = "128MiB",
      converter = Converters.Size.class,
      description = "Memory for cached data. Default: 128MiB")
  private long cacheBytes;

  @Option(
      names = "--disk-reserve",
      paramLabel = "SIZE",
      converter = Converters.Size.class,
      description =
          "With less free space, only reads and deletes are served. Default: 256MiB, or an eighth"
              + " of a small disk")
  private @Nullable Long diskReserveBytes;

  @Option(
      names = "--max-connections",
      paramLabel = "N",
      defaultValue = "10000",
      description = "Default: 10000")
  private int maxConnections;

  @Option(
      names = "--webhook-allow",
      paramLabel = "HOST",
      split = ",",
      description =
          "Private receivers that service tokens may name: NAME, *.DOMAIN, ADDRESS or"
              + " ADDRESS/BITS.")
  private List<String> webhookAllow = List.of();

  @Option(
      names = "--reset-clock",
      arity = "0..1",
      fallbackValue = "true",
      paramLabel = "BOOLEAN",
      description = "Go back to the wall clock, after it was wrongly set ahead.")
  private boolean resetClock;

  @Option(
      names = "--salvage",
      arity = "0..1",
      fallbackValue = "true",
      paramLabel = "BOOLEAN",
      description =
          "Start even if the write-ahead log is damaged, losing the writes after the damage.")
  private boolean salvage;

  @Mixin private PathOptions paths;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Thread.setDefaultUncaughtExceptionHandler(ServeCommand::crash);
    var settings = settings(System.getenv());
    var server = new Server(settings, TimeSource.SYSTEM, LocalLog::new);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  server.close();
                  Runtime.getRuntime().halt(0); // A signal's own status would pass for a failure.
                }));
    System.out.print(Greeting.of(settings, server.address()));
    Thread.currentThread().join();
    return 0;
  }

  Settings settings(Map<String, String> variables) {
    var adminToken = variables.get(AdminToken.VARIABLE);
    if (maxConnections < 1) {
      throw new Failure(Failure.Code.INVALID, "--max-connections must be at least 1");
    }
    // Half of the cache is on the heap, of which it may take a quarter.
    if (cacheBytes > Runtime.getRuntime().maxMemory() / 2) {
      throw new Failure(
          Failure.Code.INVALID,
          "this --cache-size needs a larger heap: set SKERRY_JAVA_OPTS=-Xmx%dm"
              .formatted(cacheBytes >> 19));
    }
    return new Settings(
        data,
        listen,
        adminToken == null ? null : AdminToken.of(adminToken, AdminToken.VARIABLE),
        homeScope,
        feedMode,
        feedRetention,
        cacheBytes,
        diskReserveBytes,
        HttpLimits.withConnections(Math.min(maxConnections, spareFileHandles())),
        paths.settings(variables.get(PathOptions.PASSWORD_VARIABLE)),
        new WebhookSettings(
            variables.get(SigningKey.VARIABLE), webhookAllow, WebhookSettings.DEFAULT.resolver()),
        resetClock,
        salvage);
  }

  /** Clients must never leave the store without handles for its files. */
  private static int spareFileHandles() {
    long limit =
        ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
            ? unix.getMaxFileDescriptorCount()
            : Integer.MAX_VALUE;
    return (int)
        Math.min(
            Integer.MAX_VALUE,
            Math.max(limit / 4, limit - 2L * Store.MAX_OPEN_FILES - Webhooks.MAX_CONNECTIONS));
  }

  /** All that was acknowledged is on disk, so stopping is safe and carrying on may not be. */
  private static void crash(Thread thread, Throwable cause) {
    LoggerFactory.getLogger(ServeCommand.class)
        .error("Stopping: {} has died", thread.getName(), cause);
    Runtime.getRuntime().halt(1);
  }
}
