package dev.skerry.engine;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An outcome that a caller can act on. Only {@code OUTCOME_UNKNOWN} may have changed anything. */
public final class Failure extends RuntimeException {
  /** Each door maps these to its protocol's errors, in one place. */
  public enum Code {
    /** The request cannot be understood. */
    MALFORMED,
    /** The request is understood, but breaks a rule. */
    INVALID,
    TOO_LARGE,
    /** The answer would be too large, and the caller can ask for less. */
    RESULT_TOO_LARGE,
    UNSUPPORTED,
    UNAUTHORIZED,
    FORBIDDEN,
    NOT_FOUND,
    /** What is stored is of another kind than the operation needs. */
    WRONG_TYPE,
    /** A stale revision, a name in use, or a request id that was used for something else. */
    CONFLICT,
    /** A unique index has those values already. */
    DUPLICATE,
    HISTORY_UNAVAILABLE,
    /** No binding matches a topic. */
    UNROUTABLE,
    QUOTA_EXCEEDED,
    /** The data is not in the state that the request demanded. */
    PRECONDITION_FAILED,
    /** Too much is waiting already. */
    OVERLOADED,
    STORAGE_FULL,
    /** The server is stopping, or has no usable log or store just now. */
    UNAVAILABLE,
    /** The command ran, and its batch was certainly lost. */
    NOT_COMMITTED,
    /** The command ran, and its batch may or may not be durable. */
    OUTCOME_UNKNOWN,
    /** A bug. */
    INTERNAL
  }

  private static final Logger LOG = LoggerFactory.getLogger(Failure.class);

  private final Code code;

  public Failure(Code code, String message) {
    super(message, null, false, false); // Routine outcomes do not pay for a stack trace.
    this.code = code;
  }

  /** The failure behind an exception. Anything unexpected is logged and hidden from the caller. */
  public static Failure from(Throwable thrown) {
    var cause = thrown instanceof CompletionException ? thrown.getCause() : thrown;
    if (cause instanceof Failure failure) {
      return failure;
    }
    LOG.error("Unexpected error", cause);
    return new Failure(Code.INTERNAL, "internal error; the server's log has the details");
  }

  public Code code() {
    return code;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
