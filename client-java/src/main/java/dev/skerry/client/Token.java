package dev.skerry.client;

/** A minted credential, and the time from which it is refused. */
public record Token(String token, long expiresAtMs) {
  /** Keeps the secret out of logs. */
  @Override
  public String toString() {
    return "Token[expiresAtMs=" + expiresAtMs + "]";
  }
}
