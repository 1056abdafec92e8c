package dev.skerry.client;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** The results of a transaction's steps. */
public final class Results {
  private final List<Operation<?>> steps;
  private final JsonNode results;

  Results(List<Operation<?>> steps, JsonNode results) {
    this.steps = steps;
    this.results = results;
  }

  /** For a step that was given more than once, this is its last result. */
  public <T> T of(Operation<T> step) {
    int index = steps.lastIndexOf(step);
    if (index < 0) {
      throw new IllegalArgumentException("that operation is not a step of this transaction");
    }
    return step.read(results.path(index));
  }
}
