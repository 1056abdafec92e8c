package dev.skerry.client;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a message on a topic into a job in each queue that is bound to it. For the admin. */
public final class Routes {
  public record Binding(String id, String topic, String queue) {}

  private final Actions actions;

  Routes(Actions actions) {
    this.actions = actions;
  }

  /** In the pattern, {@code *} is one segment and a final {@code #} is any number of them. */
  public Operation<Binding> bind(String id, String pattern, String queue) {
    return actions
        .of("route.bind", "id", id, "topic", pattern, "queue", queue)
        .map(Json.as(Binding.class));
  }

  public Operation<Boolean> unbind(String id) {
    return actions.of("route.unbind", "id", id).map(Actions.flag("deleted"));
  }

  public Operation<List<Binding>> list() {
    return actions.of("route.list").map(Actions.list("bindings", Binding.class));
  }

  /** Gives the ids of the jobs. */
  public Operation<List<String>> publish(String messageId, String topic, @Nullable Object payload) {
    return actions
        .of("message.publish", "id", messageId, "topic", topic, "payload", payload)
        .map(Actions.list("jobs", String.class));
  }
}
