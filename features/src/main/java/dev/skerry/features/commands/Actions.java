package dev.skerry.features.commands;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;

/** Every action, registered once with its guard, so that no door can forget the permission. */
public final class Actions {
  /** A read that the caller could make smaller is refused past this. */
  public static final int MAX_RESULT_BYTES = 4 << 20;

  /** Even an answer that has no smaller form is refused past this. */
  public static final int MAX_WHOLE_RESULT_BYTES = 32 << 20;

  private static final String TRANSACTION = "transaction";
  private static final int MAX_TRANSACTION_RESULT_BYTES = 8 << 20;

  private record Action(Guard guard, Function<Payload, Step> parser) {}

  private final Map<String, Action> byName = new TreeMap<>();

  /** Call as an answer grows, so that it is refused in bounded memory. */
  public static JsonBuilder limit(JsonBuilder answer, int maxBytes) {
    if (answer.length() > maxBytes) {
      throw new Failure(
          Failure.Code.RESULT_TOO_LARGE,
          "the answer would be over %d MiB; ask for less".formatted(maxBytes >> 20));
    }
    return answer;
  }

  public Set<String> names() {
    var names = new TreeSet<>(byName.keySet());
    names.add(TRANSACTION);
    return names;
  }

  public void add(String name, Guard guard, Function<Payload, Step> parser) {
    if (byName.put(name, new Action(guard, parser)) != null) {
      throw new IllegalStateException(name + " is registered twice");
    }
  }

  public void lookUp(String name, Guard guard, Function<Payload, Function<Rows, JsonText>> parser) {
    add(name, guard, payload -> new Step.Read(parser.apply(payload), false));
  }

  public void scan(String name, Guard guard, Function<Payload, Function<Rows, JsonText>> parser) {
    add(name, guard, payload -> new Step.Read(parser.apply(payload), true));
  }

  public void write(String name, Guard guard, Function<Payload, Function<Txn, JsonText>> parser) {
    add(name, guard, payload -> new Step.Write(parser.apply(payload), false));
  }

  public void drain(String name, Guard guard, Function<Payload, Function<Txn, JsonText>> parser) {
    add(name, guard, payload -> new Step.Write(parser.apply(payload), true));
  }

  /** Checks the permission of the payload's sender, then the payload. */
  public Step prepare(String name, Payload payload) {
    if (name.equals(TRANSACTION)) {
      return transaction(payload);
    }
    var grants = payload.sender().grants();
    var action = byName.get(name);
    if (grants != null) {
      (action == null ? Guard.ADMIN : action.guard).check(grants, payload);
    }
    if (action == null) {
      throw new Failure(Failure.Code.UNSUPPORTED, "there is no action " + name);
    }
    return action.parser.apply(payload);
  }

  private Step transaction(Payload payload) {
    var steps = new ArrayList<Step>();
    for (var entry : payload.list("commands", 1, 1000)) {
      var command = new Payload("each of commands", entry).by(payload.sender());
      var name = command.name("action").toString();
      if (name.equals(TRANSACTION) || name.startsWith("scope.")) {
        throw payload.sender().grants() == null
            ? Payload.invalid(name + " cannot be part of a transaction")
            : Grants.forbidden(name);
      }
      var step = prepare(name, command.object("payload").in(payload.scope()));
      if (step instanceof Step.Poll poll && poll.waitMillis() > 0) {
        throw Payload.invalid("wait_ms cannot be used inside a transaction");
      }
      steps.add(step);
    }
    return new Step.Write(txn -> runAll(txn, steps), steps.stream().allMatch(Step::drains));
  }

  private static JsonText runAll(Txn txn, List<Step> steps) {
    var answer = JsonBuilder.object().name("results").open('[');
    for (var step : steps) {
      limit(answer.value(step.runIn(txn)), MAX_TRANSACTION_RESULT_BYTES);
    }
    return answer.close(']').build();
  }
}
