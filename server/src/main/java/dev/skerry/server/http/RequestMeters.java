package dev.skerry.server.http;

import io.prometheus.metrics.core.datapoints.CounterDataPoint;
import io.prometheus.metrics.core.datapoints.DistributionDataPoint;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.model.registry.PrometheusRegistry;

/** Counts and times requests by operation. */
public final class RequestMeters {
  private final Counter requests;
  private final Histogram durations;

  /** For what was refused before it was understood. */
  final Meter other;

  public RequestMeters(PrometheusRegistry registry) {
    requests =
        Counter.builder()
            .name("skerry_requests_total")
            .help("Requests answered")
            .labelNames("operation", "status")
            .withoutExemplars()
            .register(registry);
    durations =
        Histogram.builder()
            .name("skerry_request_duration_seconds")
            .help("Time from a request's head to its answer")
            .labelNames("operation")
            .classicOnly()
            .classicUpperBounds(0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)
            .withoutExemplars()
            .register(registry);
    other = meter("other");
  }

  public Meter meter(String operation) {
    return new Meter(operation);
  }

  /** One operation's series, looked up once. */
  public final class Meter {
    private final String operation;
    private final CounterDataPoint successes;
    private final DistributionDataPoint duration;

    private Meter(String operation) {
      this.operation = operation;
      successes = requests.labelValues(operation, "200");
      duration = durations.labelValues(operation);
    }

    public void record(int status, long nanos) {
      (status == 200 ? successes : requests.labelValues(operation, Integer.toString(status))).inc();
      duration.observe(nanos / 1e9);
    }
  }
}
