package dev.skerry.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A key or a value: any bytes, immutable. */
public final class Bytes {
  private final byte[] content;

  private Bytes(byte[] content) {
    this.content = content;
  }

  public static Bytes of(byte[] content) {
    return new Bytes(content.clone());
  }

  /** The text in UTF-8. */
  public static Bytes of(String text) {
    return new Bytes(Json.utf8(text));
  }

  public byte[] toArray() {
    return content.clone();
  }

  public boolean startsWith(Bytes prefix) {
    int length = prefix.content.length;
    return length <= content.length && Arrays.equals(content, 0, length, prefix.content, 0, length);
  }

  /** Whether this is valid UTF-8, so that {@link #toString} loses nothing. */
  public boolean isText() {
    return Arrays.equals(toString().getBytes(UTF_8), content);
  }

  public String base64() {
    return Base64.getEncoder().encodeToString(content);
  }

  /** Reads a member that is spelt either as text or in base64. */
  static @Nullable Bytes in(JsonNode object, String name) {
    var encoded = object.path(name + "_base64");
    if (encoded.isString()) {
      return new Bytes(Base64.getDecoder().decode(encoded.asString()));
    }
    return object.has(name) ? of(object.path(name).asString()) : null;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Bytes bytes && Arrays.equals(content, bytes.content);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(content);
  }

  /** The bytes, read as UTF-8. */
  @Override
  public String toString() {
    return new String(content, UTF_8);
  }
}
