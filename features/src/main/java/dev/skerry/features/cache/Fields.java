package dev.skerry.features.cache;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Payload;

/** The payload fields that several cache actions take. */
final class Fields {
  private static final int MAX_TEXT_BYTES = 1024;

  private Fields() {}

  static Bytes key(Payload payload) {
    return text(payload, "key");
  }

  /** A key, a field, a member or an owner. */
  static Bytes text(Payload payload, String field) {
    return payload.text(field, MAX_TEXT_BYTES);
  }

  static int limit(Payload payload) {
    return (int) payload.number("limit", 0, 1000, 100);
  }

  static boolean descending(Payload payload) {
    return payload.hasValue("descending") && payload.flag("descending", false);
  }
}
