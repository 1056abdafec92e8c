package dev.skerry.server.kv;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.kv.ReadFeed;
import dev.skerry.features.kv.ScanKeys;
import dev.skerry.features.kv.Spelling;
import dev.skerry.server.http.Exchange;
import dev.skerry.server.http.Json;
import io.netty.handler.codec.http.FullHttpResponse;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** Writes pages of a scan or of the feed as JSON. */
final class Pages {
  /** A guess at what the names and numbers of one entry take. */
  private static final int ENTRY_BYTES = 128;

  private Pages() {}

  static FullHttpResponse scan(Exchange exchange, ScanKeys.Page page) {
    int size = page.items().stream().mapToInt(item -> sizeOf(item.key(), item.value())).sum();
    return Json.large(
        exchange,
        size + ENTRY_BYTES,
        json -> {
          json.writeArrayPropertyStart("items");
          for (var item : page.items()) {
            json.writeStartObject();
            finishEntry(json, item.key(), item.value(), item.expiresAt());
          }
          json.writeEndArray();
          if (page.next() != null) {
            json.writeStringProperty("next_page", page.next());
          }
        });
  }

  static FullHttpResponse feed(Exchange exchange, ReadFeed.Page page) {
    int size =
        page.changes().stream()
            .mapToInt(entry -> sizeOf(entry.content().key(), entry.content().value()))
            .sum();
    return Json.large(
        exchange,
        size + ENTRY_BYTES,
        json -> {
          json.writeArrayPropertyStart("changes");
          for (var entry : page.changes()) {
            var change = entry.content();
            json.writeStartObject()
                .writeNumberProperty("sequence", entry.sequence())
                .writeNumberProperty("revision", entry.revision())
                .writeStringProperty("op", change.isPut() ? "put" : "delete");
            finishEntry(json, change.key(), change.value(), change.expiresAt());
          }
          json.writeEndArray()
              .writeStringProperty("next", page.next())
              .writeBooleanProperty("caught_up", page.caughtUp());
        });
  }

  private static int sizeOf(Bytes key, @Nullable Bytes value) {
    return ENTRY_BYTES + key.length() + (value == null ? 0 : value.length());
  }

  private static void finishEntry(
      JsonGenerator json, Bytes key, @Nullable Bytes value, long expiresAt) {
    writeBytes(json, "key", "key_base64", key);
    if (value != null) {
      writeBytes(json, "value", "value_base64", value);
    }
    if (expiresAt != 0) {
      json.writeStringProperty("expires_at", Spelling.time(expiresAt));
    }
    json.writeEndObject();
  }

  private static void writeBytes(
      JsonGenerator json, String textName, String base64Name, Bytes bytes) {
    if (Spelling.isText(bytes)) {
      json.writeName(textName).writeUTF8String(bytes.array(), bytes.offset(), bytes.length());
    } else {
      json.writeName(base64Name).writeBinary(bytes.array(), bytes.offset(), bytes.length());
    }
  }
}
