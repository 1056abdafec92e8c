package dev.skerry.features.jobs;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Grants;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The actions on whole queues. */
final class QueueActions {
  private QueueActions() {}

  static void register(Actions actions) {
    actions.drain("job.pause", JobActions.WRITER, payload -> pause(payload, true));
    actions.drain("job.resume", JobActions.WRITER, payload -> pause(payload, false));
    actions.scan(
        "job.queues",
        (grants, _) -> grants.require(Grants.Permission.READ, "*"),
        _ -> QueueActions::names);
    actions.write("queue.configure", JobActions.WRITER, QueueActions::configure);
    actions.add("queue.stats", JobActions.READER, QueueActions::stats);
  }

  /** Visits the named queue or, for null, every queue in order of name. */
  static void visit(Rows rows, @Nullable Bytes only, BiConsumer<Bytes, QueueState> visitor) {
    if (only != null) {
      visitor.accept(only, QueueState.of(rows, only));
      return;
    }
    try (var queues = rows.scan(QueueState.SPACE, Range.of(null, null))) {
      while (queues.next()) {
        visitor.accept(queues.key(), queues.value());
      }
    }
  }

  private static Function<Txn, JsonText> pause(Payload payload, boolean paused) {
    var name = JobActions.queueIn(payload);
    return txn -> {
      JobQueue.open(txn, name, queue -> queue.configure(state -> state.paused = paused));
      return JsonBuilder.object().put("queue", name).put("paused", paused).build();
    };
  }

  private static JsonText names(Rows rows) {
    var answer = JsonBuilder.object().name("queues").open('[');
    visit(
        rows,
        null,
        (name, state) -> {
          if (state.number != 0) {
            Actions.limit(answer.string(name), Actions.MAX_WHOLE_RESULT_BYTES);
          }
        });
    return answer.close(']').build();
  }

  private static Function<Txn, JsonText> configure(Payload payload) {
    var name = JobActions.queueIn(payload.only("queue", "max_leased", "rate"));
    long maxLeased =
        payload.hasValue("max_leased") ? payload.number("max_leased", 1, Long.MAX_VALUE) : 0;
    var rate = payload.hasValue("rate") ? payload.object("rate").only("limit", "window_ms") : null;
    long limit = rate == null ? 0 : rate.number("limit", 1, Long.MAX_VALUE);
    long window = rate == null ? 0 : rate.number("window_ms", 1, 86_400_000);
    Consumer<QueueState> change =
        state -> {
          state.maxLeased = payload.has("max_leased") ? maxLeased : state.maxLeased;
          if (payload.has("rate")) {
            state.limitRate(limit, window);
          }
        };
    return txn ->
        settingsOf(
                JsonBuilder.object(),
                name,
                JobQueue.open(txn, name, queue -> queue.configure(change)))
            .build();
  }

  private static JsonBuilder settingsOf(JsonBuilder out, Bytes name, QueueState state) {
    out.put("queue", name).put("paused", state.paused);
    if (state.maxLeased == 0) {
      out.put("max_leased", JsonText.NULL);
    } else {
      out.put("max_leased", state.maxLeased);
    }
    return state.rateLimit == 0
        ? out.put("rate", JsonText.NULL)
        : out.name("rate")
            .open('{')
            .put("limit", state.rateLimit)
            .put("window_ms", state.rateWindow)
            .close('}');
  }

  private static Step stats(Payload payload) {
    var only = payload.only("queue").has("queue") ? JobActions.queueIn(payload) : null;
    return new Step.Read(
        rows -> {
          var answer = JsonBuilder.object().name("queues").open('[');
          visit(
              rows,
              only,
              (name, state) ->
                  Actions.limit(
                      describe(rows, answer, name, state), Actions.MAX_WHOLE_RESULT_BYTES));
          return answer.close(']').build();
        },
        only == null);
  }

  private static JsonBuilder describe(Rows rows, JsonBuilder out, Bytes name, QueueState state) {
    settingsOf(out.open('{'), name, state).name("counts").open('{');
    Status.ALL.forEach(status -> out.put(status.label(), state.counts[status.number()]));
    var oldest =
        state.lanes.stream()
            .filter(lane -> lane >= Lane.FIRST_CLAIMABLE)
            .mapToLong(lane -> Line.sequenceOf(requireNonNull(state.line(lane).first(rows))))
            .min();
    long age = oldest.isEmpty() ? 0 : rows.now() - Job.at(rows, oldest.getAsLong()).createdAt;
    return out.close('}').put("oldest_ready_ms", age).close('}');
  }
}
