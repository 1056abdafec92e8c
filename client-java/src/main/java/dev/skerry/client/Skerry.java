package dev.skerry.client;

import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A client of one scope of a server. It is thread-safe, so share one. It connects when first used,
 * and again whenever the connection is lost.
 *
 * <pre>{@code
 * try (var skerry = Skerry.at("http://127.0.0.1:7432").token(token).build()) {
 *   skerry.collection("notes", Note.class).put("a", new Note("Tides")).run();
 * }
 * }</pre>
 */
public final class Skerry implements AutoCloseable {
  private final Endpoint endpoint;
  private final ObjectNode scope;
  private final Supplier<String> token;
  private final Actions actions;

  /** Workers have a socket of their own, so that no backlog of writes delays a heartbeat. */
  private final Actions workerActions;

  private final Set<Worker> workers = ConcurrentHashMap.newKeySet();
  private final Set<Realtime> realtimes = ConcurrentHashMap.newKeySet();

  private Skerry(Endpoint endpoint, ObjectNode scope, Supplier<String> token) {
    this.endpoint = endpoint;
    this.scope = scope;
    this.token = token;
    actions = new Actions(new CommandSocket(endpoint, scope, token));
    workerActions = new Actions(new CommandSocket(endpoint, scope, token));
  }

  /** Takes the server's HTTP or HTTPS address. */
  public static Builder at(String url) {
    return new Builder(URI.create(url));
  }

  /** {@code type} is anything that Jackson can map, such as a record or {@code JsonNode}. */
  public <T> Documents<T> collection(String name, Class<T> type) {
    return new Documents<>(actions, name, type);
  }

  public Table table(String name) {
    return new Table(collection(name, JsonNode.class));
  }

  public Keys keys() {
    return new Keys(actions, endpoint, token);
  }

  public Cache cache() {
    return new Cache(actions);
  }

  public Jobs jobs() {
    return new Jobs(actions);
  }

  public Routes routes() {
    return new Routes(actions);
  }

  public Schedules schedules() {
    return new Schedules(actions);
  }

  public Tokens tokens() {
    return new Tokens(actions, endpoint, scope, token);
  }

  public Worker.Builder worker(String queue) {
    return new Worker.Builder(new Jobs(workerActions), queue, workers);
  }

  /** Opens a socket for live queries and channels, minting its capabilities as the admin. */
  public Realtime realtime(Grant grant) {
    return Realtime.open(endpoint, () -> tokens().capability(grant), realtimes);
  }

  /** Any action. The payload is anything that Jackson writes as an object, such as a map. */
  public Operation<JsonNode> call(String action, Object payload) {
    if (Json.tree(payload) instanceof ObjectNode object) {
      return actions.of(action, object);
    }
    throw new IllegalArgumentException("a payload must be a JSON object");
  }

  /** All of the steps or none. A {@code get} of a missing document fails the whole. */
  public Operation<Results> transaction(Operation<?>... steps) {
    return transaction(List.of(steps));
  }

  public Operation<Results> transaction(List<? extends Operation<?>> steps) {
    List<Operation<?>> fixed = List.copyOf(steps);
    var payload = Json.object();
    var commands = payload.putArray("commands");
    fixed.forEach(step -> commands.add(step.asStep(actions.socket())));
    return actions
        .of("transaction", payload)
        .map(result -> new Results(fixed, result.path("results")));
  }

  /** Stops the workers gracefully, waits for unanswered commands, and closes the sockets. */
  @Override
  public void close() {
    workers.forEach(Worker::stopClaiming);
    workers.forEach(Worker::close);
    realtimes.forEach(Realtime::close);
    workerActions.socket().close();
    actions.socket().close();
  }

  /** The settings of a client. */
  public static final class Builder {
    private final URI url;
    private ObjectNode scope = Json.object("namespace", "app", "partition", "default");
    private Duration retryFor = Duration.ofSeconds(30);
    private @Nullable Supplier<String> token;
    private @Nullable HttpClient http;

    private Builder(URI url) {
      this.url = url;
    }

    /** The admin token or a service token. */
    public Builder token(String token) {
      return token(() -> token);
    }

    /** Asked for each connection and HTTP request, so it can replace a token that has expired. */
    public Builder token(Supplier<String> token) {
      this.token = () -> checked(token.get().strip());
      return this;
    }

    /** The default is {@code app/default}. */
    public Builder scope(String namespace, String partition) {
      scope = Json.object("namespace", namespace, "partition", partition);
      return this;
    }

    /** How long a call is repeated after its first setback: 30 s by default, an hour at most. */
    public Builder retryFor(Duration time) {
      // Well inside the day for which the server keeps a request id.
      if (time.isNegative() || time.compareTo(Duration.ofHours(1)) > 0) {
        throw new IllegalArgumentException("the retry time must be from zero to an hour");
      }
      retryFor = time;
      return this;
    }

    /** For a proxy or a trust store of your own. */
    public Builder httpClient(HttpClient http) {
      this.http = http;
      return this;
    }

    public Skerry build() {
      if (token == null) {
        throw new IllegalStateException("a client needs a token");
      }
      return new Skerry(endpoint(), scope, token);
    }

    /** Opens only a socket for live queries and channels, with capabilities minted elsewhere. */
    public Realtime realtime(Supplier<Token> capabilities) {
      return Realtime.open(endpoint(), capabilities, ConcurrentHashMap.newKeySet());
    }

    /** The JDK would refuse such a header with a message that quotes the token. */
    private static String checked(String token) {
      if (token.chars().anyMatch(c -> Character.isISOControl(c) || c > 0xff)) {
        throw new SkerryException("unauthorized", "the token holds a character that no header can");
      }
      return token;
    }

    private Endpoint endpoint() {
      return new Endpoint(
          url,
          http != null
              ? http
              : HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build(),
          retryFor);
    }
  }
}
