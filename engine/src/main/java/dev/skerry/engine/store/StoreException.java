package dev.skerry.engine.store;

/** The store cannot be opened or written. The message is meant for the operator. */
public final class StoreException extends RuntimeException {
  public StoreException(String message) {
    super(message);
  }

  public StoreException(String message, Throwable cause) {
    super(message, cause);
  }
}
