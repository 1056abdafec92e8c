package dev.skerry.features.kv;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Notice;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.common.Journal;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The history of a scope's keys. Its sequences are the keys' versions, even while it is off. */
public final class Feed {
  /** What the feed keeps. */
  public enum Mode {
    OFF("off"),
    KEYS("keys"),
    VALUES("values");

    private final String label;

    Mode(String label) {
      this.label = label;
    }

    @Override
    public String toString() {
      return label;
    }
  }

  static final Journal<Change> CHANGES =
      new Journal<>(KeySpace.FIRST_LOG_ID, Change.CODEC, Duration.ZERO);

  static final KeySpace<Codec.Only, Mode> MODE =
      new KeySpace<>(
          18,
          KeySpace.Kind.UNMETERED,
          Codec.ONLY,
          new Codec<>(
              (out, mode) -> out.octet(mode.label.charAt(0)),
              in ->
                  switch (in.octet()) {
                    case 'o' -> Mode.OFF;
                    case 'k' -> Mode.KEYS;
                    default -> Mode.VALUES;
                  }));

  private Feed() {}

  /**
   * Sets the retention, where zero is for ever, and the mode, which cannot change once the feed is
   * on. A null mode keeps the stored one, and starts a new feed with values.
   */
  public static Mode configure(Txn txn, @Nullable Mode wanted, Duration retention) {
    var stored = txn.get(MODE, Codec.Only.ROW).orElse(null);
    var mode = wanted != null ? wanted : stored != null ? stored : Mode.VALUES;
    if (mode != stored) {
      if (stored != null && stored != Mode.OFF) {
        throw new Failure(
            Failure.Code.INVALID,
            "the change feed keeps %s, and its readers rely on that; it cannot be changed to %s"
                .formatted(stored, mode));
      }
      txn.put(MODE, Codec.Only.ROW, mode);
    }
    CHANGES.retain(txn, retention);
    return mode;
  }

  /** What a commit that adds to the feed announces. */
  public static Notice changed(Scope scope) {
    return CHANGES.appended(scope);
  }

  static Mode modeOf(Rows rows) {
    return rows.get(MODE, Codec.Only.ROW).orElse(Mode.OFF);
  }

  /** Returns the sequence of the first change. */
  static long append(Txn txn, List<Change> changes) {
    return switch (modeOf(txn)) {
      case OFF -> CHANGES.skip(txn, changes.size());
      case KEYS -> CHANGES.append(txn, changes.stream().map(Change::withoutValue).toList());
      case VALUES -> CHANGES.append(txn, changes);
    };
  }
}
