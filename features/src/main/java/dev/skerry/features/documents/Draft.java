package dev.skerry.features.documents;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Failure;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.json.ValueOrder;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A document while one command changes it. The path protocol and patches share these operations.
 */
public final class Draft {
  // The path protocol's clients depend on these words.
  private static final String NOT_AN_OBJECT = "cannot set nested value on non-object";
  private static final String NOT_A_NUMBER = "cannot add to non-numeric value";
  private static final String NOT_AN_ARRAY = "target value is not an array";

  final FragmentEditor editor;
  private final boolean replacesAncestors;
  @Nullable JsonText root;

  /**
   * {@code replacesAncestors} lets a write replace a non-object above its parent with an object.
   */
  Draft(FragmentEditor editor, @Nullable JsonText root, boolean replacesAncestors) {
    this.editor = editor;
    this.root = root;
    this.replacesAncestors = replacesAncestors;
  }

  public @Nullable JsonText at(FieldPath path) {
    var stored = stored(path);
    return stored == null ? null : editor.expand(stored);
  }

  public void set(FieldPath path, JsonText value) {
    write(
        path,
        old -> {
          editor.discard(old);
          return editor.store(value);
        });
  }

  /** Returns whether something was there. A document that this leaves as {@code {}} goes too. */
  public boolean delete(FieldPath path) {
    boolean existed = stored(path) != null;
    if (existed) {
      remove(path);
    }
    if (JsonText.EMPTY_OBJECT.equals(root)) {
      root = null;
    }
    return existed;
  }

  /** Replaces the number at the path, or 0, by a function of it, and returns the result. */
  public JsonText compute(FieldPath path, UnaryOperator<JsonText> arithmetic) {
    var result = new AtomicReference<JsonText>();
    write(
        path,
        old -> {
          result.set(arithmetic.apply(expect(old, JsonText.literal("0"), NOT_A_NUMBER)));
          return result.get();
        });
    return requireNonNull(result.get());
  }

  public void push(FieldPath path, JsonText element) {
    write(path, old -> editor.append(expect(old, JsonText.EMPTY_ARRAY, NOT_AN_ARRAY), element));
  }

  public void pull(FieldPath path, JsonText element) {
    write(
        path,
        old -> {
          var stored = expect(old, JsonText.EMPTY_ARRAY, NOT_AN_ARRAY);
          var whole = editor.expand(stored);
          var kept = JsonBuilder.array();
          var unwanted = ValueOrder.equalTo(element);
          for (var entries = whole.entries(); entries.next(); ) {
            if (!unwanted.test(entries.value())) {
              kept.value(entries.value());
            }
          }
          var remaining = kept.build();
          if (remaining.length() == whole.length()) {
            return stored;
          }
          editor.discard(stored);
          return editor.store(remaining);
        });
  }

  /** A sum in 64-bit floats, as the shortest text that reads back as it. */
  public static JsonText floatSum(JsonText number, double amount) {
    double sum = Double.parseDouble(number.toString()) + amount;
    if (!Double.isFinite(sum)) {
      throw new Failure(Failure.Code.INVALID, "amount must be finite");
    }
    if (Math.abs(sum) >= 1e15) {
      return JsonText.literal(Double.toString(sum));
    }
    return JsonText.literal(sum == Math.rint(sum) ? (long) sum + ".0" : Double.toString(sum));
  }

  private static JsonText expect(@Nullable JsonText stored, JsonText start, String refusal) {
    if (stored != null && stored.type() != start.type()) {
      throw new Failure(Failure.Code.WRONG_TYPE, refusal);
    }
    return stored == null ? start : stored;
  }

  private @Nullable JsonText stored(FieldPath path) {
    return root == null ? null : editor.find(root, path);
  }

  private void remove(FieldPath path) {
    write(
        path,
        old -> {
          editor.discard(old);
          return null;
        });
  }

  private void write(FieldPath path, FragmentEditor.Change change) {
    root = editor.change(root, path.names(), this::checkReplaceable, change);
  }

  private void checkReplaceable(int stepsLeft) {
    if (stepsLeft == 1 || !replacesAncestors) {
      throw new Failure(Failure.Code.WRONG_TYPE, NOT_AN_OBJECT);
    }
  }
}
