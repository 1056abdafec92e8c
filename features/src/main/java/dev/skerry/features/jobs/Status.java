package dev.skerry.features.jobs;

import java.util.List;
import java.util.Locale;

/** Where a job stands. The ordinal is stored. */
@SuppressWarnings("EnumOrdinal")
public enum Status {
  READY,
  LEASED,
  COMPLETED,
  DEAD_LETTER,
  CANCELLED,
  EXPIRED;

  static final List<Status> ALL = List.of(values());

  private final String label = name().toLowerCase(Locale.ROOT);

  String label() {
    return label;
  }

  int number() {
    return ordinal();
  }

  public boolean isFinished() {
    return this != READY && this != LEASED;
  }

  /** A dead letter waits for a person, so it is kept for ever. */
  boolean agesOut() {
    return isFinished() && this != DEAD_LETTER;
  }
}
