package dev.skerry.client;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Where a server is, and how long to keep trying it. */
record Endpoint(URI url, HttpClient http, Duration retryFor) {
  static final Duration TIMEOUT = Duration.ofSeconds(10);

  Endpoint {
    if (url.getHost() == null
        || !List.of("http", "https").contains(String.valueOf(url.getScheme()))) {
      throw new IllegalArgumentException("expected a URL such as http://127.0.0.1:7432: " + url);
    }
  }

  /** Keeps the URL's own path, under which a proxy may serve Skerry. */
  private String resolve(String path) {
    return url.toString().replaceFirst("/+$", "") + path;
  }

  CompletableFuture<WebSocket> openSocket(String path, WebSocket.Listener listener) {
    return http.newWebSocketBuilder()
        .connectTimeout(TIMEOUT)
        .buildAsync(URI.create(resolve(path).replaceFirst("http", "ws")), listener);
  }

  JsonNode get(String path, Duration wait, Supplier<String> token) {
    return send(request(path).timeout(TIMEOUT.plus(wait)), token);
  }

  /** Only for requests that are safe to repeat. */
  JsonNode post(String path, ObjectNode body, Supplier<String> token) {
    return send(
        request(path)
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(Json.message(body))),
        token);
  }

  boolean isOverdue(long sinceNanos) {
    return Duration.ofNanos(System.nanoTime() - sinceNanos).compareTo(retryFor) >= 0;
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(resolve(path))).timeout(TIMEOUT);
  }

  private JsonNode send(HttpRequest.Builder request, Supplier<String> token) {
    long firstFailure = 0;
    for (int failures = 0; ; failures++) {
      try {
        return sendOnce(request.setHeader("Authorization", "Bearer " + token.get()).build());
      } catch (SkerryException e) {
        firstFailure = failures == 0 ? System.nanoTime() : firstFailure;
        if (!e.isTransient() || isOverdue(firstFailure)) {
          throw e;
        }
        Threads.pause(failures);
      }
    }
  }

  private JsonNode sendOnce(HttpRequest request) {
    try {
      var response = http.send(request, HttpResponse.BodyHandlers.ofString());
      var answer = Json.parse(response.body());
      if (response.statusCode() != 200) {
        throw SkerryException.in(answer);
      }
      return answer;
    } catch (IOException | JacksonException e) {
      throw SkerryException.from(e);
    } catch (InterruptedException e) {
      throw SkerryException.interrupted();
    }
  }
}
