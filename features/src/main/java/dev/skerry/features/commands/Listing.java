package dev.skerry.features.commands;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.engine.common.Tokens;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One page of a catalogue. {@code after} is the {@code next} of the page before. */
public record Listing(@Nullable String after, int limit) {
  /** Refuses every field but its own two and those named. */
  public static Listing of(Payload payload, String... filters) {
    payload.only(
        Stream.concat(Stream.of("after", "limit"), Stream.of(filters)).toArray(String[]::new));
    return new Listing(
        payload.has("after") ? payload.string("after").toString() : null,
        (int) payload.number("limit", 1, 1000, 100));
  }

  public <K> @Nullable K start(Codec<K> keys) {
    return after == null
        ? null
        : Tokens.read(after, "after must be the next of an earlier page", keys::read);
  }

  public <K> JsonText page(
      String name, Cursor<K, ?> rows, Codec<K> keys, BiConsumer<JsonBuilder, K> describe) {
    var page = JsonBuilder.object().name(name).open('[');
    for (int count = 0; rows.next(); count++) {
      if (count == limit) {
        return page.close(']')
            .put("next", Tokens.spell(new Encoder().raw(Bytes.of(keys.encode(rows.key())))))
            .build();
      }
      describe.accept(page.open('{'), rows.key());
      page.close('}');
    }
    return page.close(']').build();
  }
}
