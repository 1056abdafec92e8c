package dev.skerry.server.webhooks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.Failure;
import dev.skerry.engine.TimeSource;
import dev.skerry.features.jobs.Deliveries;
import dev.skerry.features.jobs.Receivers;
import java.io.IOException;
import java.nio.charset.CodingErrorAction;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.ManagedHttpClientConnectionFactory;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.config.CharCodingConfig;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/** Makes signed requests, each on a thread of its own, so that a slow one holds up no other. */
final class Courier implements AutoCloseable {
  private static final ContentType JSON = ContentType.create("application/json");

  /** A longer reply is not worth reading just to keep its connection. */
  private static final int DRAINED_BYTES = 64 << 10;

  /** Per address, so that one that is silent leaves time for the host's next. */
  private static final Timeout TIME_TO_CONNECT = Timeout.ofSeconds(8);

  /** How an attempt went. It succeeded if there is no error. */
  record Outcome(@Nullable String error, boolean retryable) {}

  private final SigningKey key;
  private final TimeSource time;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          Thread.ofPlatform().name("skerry-delivery-", 0).daemon().factory());

  // Apart, so that no service token's job reuses a connection that only the admin may make.
  private final CloseableHttpClient forAdmin;
  private final CloseableHttpClient forServices;

  Courier(SigningKey key, WebhookSettings.Resolver resolver, Receivers receivers, TimeSource time) {
    this.key = key;
    this.time = time;
    forAdmin = client(new CheckedResolver(resolver, receivers, true));
    forServices = client(new CheckedResolver(resolver, receivers, false));
  }

  private static CloseableHttpClient client(CheckedResolver resolver) {
    var connections =
        ManagedHttpClientConnectionFactory.builder()
            .http1Config(
                Http1Config.custom().setMaxLineLength(8 << 10).setMaxHeaderCount(100).build())
            .charCodingConfig(
                CharCodingConfig.custom()
                    .setCharset(UTF_8)
                    .setMalformedInputAction(CodingErrorAction.REPLACE)
                    .build())
            .build();
    var pool =
        PoolingHttpClientConnectionManagerBuilder.create()
            .setDnsResolver(resolver)
            .setConnectionFactory(connections)
            .setMaxConnTotal(Slots.TOTAL)
            .setMaxConnPerRoute(Slots.TOTAL)
            .setDefaultConnectionConfig(
                ConnectionConfig.custom()
                    .setConnectTimeout(TIME_TO_CONNECT)
                    // Always: writing to a connection that has been closed would cost an attempt.
                    .setValidateAfterInactivity(TimeValue.ZERO_MILLISECONDS)
                    .build())
            .build();
    return HttpClients.custom()
        .setConnectionManager(pool)
        .setDefaultRequestConfig(
            RequestConfig.custom()
                .setProtocolUpgradeEnabled(false)
                .setAuthenticationEnabled(false)
                .build())
        .setUserAgent("Skerry")
        .evictIdleConnections(TimeValue.ofSeconds(10))
        .disableAutomaticRetries()
        .disableRedirectHandling()
        .disableCookieManagement()
        .disableContentCompression()
        .disableAuthCaching()
        .disableConnectionState()
        .build();
  }

  /** Complete the future yourself to break the request off. */
  CompletableFuture<Outcome> deliver(Deliveries.Attempt attempt) {
    var outcome = new CompletableFuture<Outcome>();
    var request = new HttpPost("/");
    var _ = outcome.thenRunAsync(request::cancel, threads);
    threads.execute(() -> outcome.complete(send(request, attempt)));
    return outcome;
  }

  private Outcome send(HttpPost request, Deliveries.Attempt attempt) {
    try {
      var endpoint = attempt.endpoint();
      var body = attempt.body();
      long now = time.wallMillis();
      request.setPath(endpoint.target());
      request.setHeader("Substrate-Job-Id", attempt.id().toString());
      request.setHeader("Substrate-Timestamp", now);
      request.setHeader("Substrate-Signature", key.sign(now, attempt.id(), body));
      request.setEntity(new ByteArrayEntity(body.array(), body.offset(), body.length(), JSON));
      int status =
          exchange(
              attempt.byAdmin() ? forAdmin : forServices,
              new HttpHost(endpoint.scheme(), endpoint.host(), endpoint.port()),
              request);
      return new Outcome(
          status / 100 == 2 && status != 202 ? null : "the receiver answered " + status, true);
    } catch (Failure refusedAddress) {
      return new Outcome(refusedAddress.getMessage(), false);
    } catch (IOException | RuntimeException e) {
      return new Outcome(
          "%s: %.300s".formatted(e.getClass().getSimpleName(), e.getMessage()), true);
    }
  }

  private static int exchange(CloseableHttpClient client, HttpHost host, HttpPost request)
      throws IOException {
    // Closing the response would read all of its body, however long. Cancelling frees it instead.
    var response = client.executeOpen(host, request, null);
    if (response.getEntity() != null) {
      var _ = response.getEntity().getContent().readNBytes(DRAINED_BYTES);
    }
    return response.getCode();
  }

  @Override
  public void close() {
    forAdmin.close(CloseMode.IMMEDIATE);
    forServices.close(CloseMode.IMMEDIATE);
    threads.shutdownNow();
  }
}
