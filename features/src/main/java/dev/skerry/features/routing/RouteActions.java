package dev.skerry.features.routing;

import static java.util.Objects.requireNonNullElse;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Guard;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.jobs.JobRequest;
import dev.skerry.features.jobs.Jobs;
import dev.skerry.features.jobs.Receivers;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.scopes.Event;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** {@code route.*} and {@code message.publish}. */
public final class RouteActions {
  private static final int NAME_BYTES = 100;
  private static final List<String> JOB_OPTIONS =
      List.of("available_at_ms", "expires_at_ms", "max_attempts", "ordering_key", "priority");

  private RouteActions() {}

  public static void register(Actions actions, Receivers receivers) {
    actions.write("route.bind", Guard.ADMIN, payload -> bind(payload, receivers));
    actions.drain(
        "route.unbind",
        Guard.ADMIN,
        payload -> {
          var id = payload.text("id", NAME_BYTES);
          return txn -> {
            Binding.remove(txn, id);
            return JsonBuilder.object().put("deleted", true).build();
          };
        });
    actions.scan("route.list", Guard.ADMIN, _ -> RouteActions::list);
    actions.write("message.publish", Guard.ADMIN, RouteActions::publish);
  }

  private static Function<Txn, JsonText> bind(Payload payload, Receivers receivers) {
    var binding =
        new Binding(
            payload.text("id", NAME_BYTES),
            payload.text("topic", NAME_BYTES),
            payload.text("queue", NAME_BYTES),
            requireNonNullElse(payload.optional("delivery"), JsonText.NULL));
    if (!binding.topic().isValidPattern()) {
      throw Payload.invalid("# may only be the last segment of a pattern");
    }
    // A binding that could make no job would fail every publish that it is chosen for.
    receivers.admit(jobFor(binding, Bytes.EMPTY, Map.of()));
    return txn -> {
      binding.save(txn);
      return binding.describe();
    };
  }

  private static JsonText list(Rows rows) {
    var answer = JsonBuilder.object().name("bindings").open('[');
    try (var bindings = rows.scan(Binding.BY_ID, Range.of(null, null))) {
      while (bindings.next()) {
        Actions.limit(answer.value(bindings.value().describe()), Actions.MAX_WHOLE_RESULT_BYTES);
      }
    }
    return answer.close(']').build();
  }

  private static Function<Txn, JsonText> publish(Payload payload) {
    var id = payload.text("id", NAME_BYTES);
    var topic = payload.text("topic", NAME_BYTES);
    var content = new HashMap<String, JsonText>();
    content.put("payload", requireNonNullElse(payload.optional("payload"), JsonText.NULL));
    JOB_OPTIONS.stream()
        .filter(payload::has)
        .forEach(option -> content.put(option, payload.any(option)));
    var _ = jobFor(new Binding(id, topic, id, JsonText.NULL), id, content); // Checks the options.
    return txn -> {
      var bindings = Binding.chosenFor(txn, Topic.of(topic.toString()));
      if (bindings.isEmpty()) {
        throw new Failure(Failure.Code.UNROUTABLE, "no binding matches this topic");
      }
      var answer = JsonBuilder.object().put("id", id).name("jobs").open('[');
      for (var binding : bindings) {
        var job = jobFor(binding, id, content);
        Jobs.enqueue(txn, job);
        answer.string(job.id());
      }
      var published = answer.close(']').build();
      new Event("message.published", topic, published).append(txn);
      return published;
    };
  }

  private static JobRequest jobFor(
      Binding binding, Bytes messageId, Map<String, JsonText> content) {
    var fields = new TreeMap<>(content);
    fields.put("id", JsonText.of(Bytes.utf8("message:" + messageId + ":" + binding.id())));
    fields.put("queue", JsonText.of(binding.queue()));
    if (!binding.delivery().is(JsonText.Type.NULL)) {
      fields.put("delivery", binding.delivery());
    }
    var input = JsonBuilder.object();
    fields.forEach(input::put);
    return JobRequest.of(new Payload("the job", input.build()));
  }
}
