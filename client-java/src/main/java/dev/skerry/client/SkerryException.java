package dev.skerry.client;

import java.util.Set;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A failed call. {@link #code} is the server's, or one of the client's own: {@code unavailable},
 * {@code timeout}, {@code interrupted}, {@code closed} and {@code unreadable_result}.
 */
public final class SkerryException extends RuntimeException {
  private static final Set<String> INCONCLUSIVE =
      Set.of("storage_error", "internal", "quorum_unavailable", "cluster_error", "not_leader");
  private static final Set<String> PASSING =
      Set.of("overloaded", "not_ready", "unavailable", "backpressure", "timeout");

  private final String code;
  private final String reason;
  private final boolean outcomeUnknown;

  SkerryException(String code, String reason) {
    this(code, reason, false, null);
  }

  SkerryException(String code, String reason, boolean outcomeUnknown, @Nullable Throwable cause) {
    super(code + ": " + reason + (outcomeUnknown ? " (the write may have happened)" : ""), cause);
    this.code = code;
    this.reason = reason;
    this.outcomeUnknown = outcomeUnknown;
  }

  /** Reads an error of the command protocol or, where it is only a word, of the key-value API. */
  static SkerryException in(JsonNode answer) {
    var error = answer.path("error");
    return error.isString()
        ? new SkerryException(error.asString(), answer.path("message").asString(""))
        : new SkerryException(
            error.path("code").asString("internal"), error.path("message").asString(""));
  }

  /** Takes anything but a refusal for a server that cannot be reached. */
  static SkerryException from(Throwable thrown) {
    var cause =
        thrown instanceof CompletionException && thrown.getCause() != null
            ? thrown.getCause()
            : thrown;
    return cause instanceof SkerryException known
        ? known
        : new SkerryException("unavailable", cause.toString(), false, cause);
  }

  static SkerryException closed() {
    return new SkerryException("closed", "the client has been closed");
  }

  static SkerryException interrupted() {
    Thread.currentThread().interrupt();
    return new SkerryException("interrupted", "the calling thread was interrupted");
  }

  /** Such as {@code conflict} or {@code not_found}. */
  public String code() {
    return code;
  }

  public boolean is(String code) {
    return this.code.equals(code);
  }

  /** Whether a write may have taken effect all the same. If false, the server changed nothing. */
  public boolean outcomeUnknown() {
    return outcomeUnknown;
  }

  /** Whether the same call may succeed later. */
  public boolean isTransient() {
    return PASSING.contains(code) || isInconclusive();
  }

  boolean isInconclusive() {
    return INCONCLUSIVE.contains(code);
  }

  /** A copy, which has the stack of the calling thread. */
  SkerryException withOutcomeUnknown(boolean unknown) {
    return new SkerryException(code, reason, unknown, getCause());
  }
}
