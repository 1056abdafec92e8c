package dev.skerry.server;

import dev.skerry.engine.common.Scopes;
import dev.skerry.features.kv.Feed;
import dev.skerry.server.access.AdminToken;
import dev.skerry.server.http.HttpLimits;
import dev.skerry.server.paths.PathSettings;
import dev.skerry.server.webhooks.WebhookSettings;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a server runs.
 *
 * @param adminToken null to use the one in the data folder
 * @param feedMode null to keep the stored one
 * @param feedRetention zero keeps the feed for ever
 * @param diskReserveBytes null for a share of the disk
 */
public record Settings(
    Path data,
    InetSocketAddress listen,
    @Nullable AdminToken adminToken,
    Scopes.Name homeScope,
    Feed.@Nullable Mode feedMode,
    Duration feedRetention,
    long cacheBytes,
    @Nullable Long diskReserveBytes,
    HttpLimits httpLimits,
    PathSettings paths,
    WebhookSettings webhooks,
    boolean resetClock,
    boolean salvage) {}
