package dev.skerry.server.http;

import java.time.Duration;

/**
 * What one client, and all together, may take.
 *
 * @param memoryBytes for heads, bodies and answers in transit
 * @param idle how long a connection may stay open between requests
 * @param unread how long a client may take none of its answer
 */
public record HttpLimits(
    int connections,
    long memoryBytes,
    Duration head,
    Duration body,
    Duration idle,
    Duration unread) {
  public static HttpLimits withConnections(int connections) {
    return new HttpLimits(
        connections,
        256L << 20,
        Duration.ofSeconds(10),
        Duration.ofSeconds(60),
        Duration.ofMinutes(5),
        Duration.ofSeconds(30));
  }
}
