package dev.skerry.features.cache;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** All that a key holds, as one answer. */
final class Contents {
  private Contents() {}

  static JsonText of(Rows rows, Entry entry) {
    var start = entry.row(Bytes.EMPTY);
    return switch (entry.kind()) {
      case VALUE -> Values.of(rows, entry);
      case HASH ->
          gather(
              rows,
              Elements.SPACE,
              entry,
              start,
              JsonBuilder.object(),
              (out, row) -> out.name(row.key().key()).value(row.value()));
      case SET -> array(rows, entry, start);
      case LIST -> array(rows, entry, Elements.at(entry, entry.mark()));
      case SORTED_SET ->
          gather(
              rows,
              SortedSets.SCORES,
              entry,
              start,
              JsonBuilder.object(),
              (out, row) -> out.name(row.key().key()).value(row.value().toJson()));
    };
  }

  /** A change that answers with the collection that it leaves or, if quiet, with its size. */
  static Function<Txn, JsonText> after(Payload payload, Function<Txn, Entry> change) {
    return payload.flag("quiet", false)
        ? txn -> JsonBuilder.object().put("size", change.apply(txn).size()).build()
        : txn -> of(txn, change.apply(txn));
  }

  private static JsonText array(Rows rows, Entry entry, Owned first) {
    return gather(
        rows,
        Elements.SPACE,
        entry,
        first,
        JsonBuilder.array(),
        (out, row) -> out.value(row.value()));
  }

  private static <V> JsonText gather(
      Rows rows,
      KeySpace<Owned, V> space,
      Entry entry,
      Owned first,
      JsonBuilder out,
      BiConsumer<JsonBuilder, Cursor<Owned, V>> append) {
    if (entry.size() == 0) {
      return out.build();
    }
    try (var cursor = rows.scan(space, Owned.range(first.owner(), first.key(), null))) {
      // Stopping at the last element keeps the scan off the deleted rows behind it.
      for (long left = entry.size(); left > 0 && cursor.next(); left--) {
        append.accept(out, cursor);
        if (out.length() > Actions.MAX_WHOLE_RESULT_BYTES) {
          throw new Failure(
              Failure.Code.RESULT_TOO_LARGE,
              "the whole collection is over %d MiB; change it with quiet, and read it with cache.hget, cache.range or cache.zrange"
                  .formatted(Actions.MAX_WHOLE_RESULT_BYTES >> 20));
        }
      }
    }
    return out.build();
  }
}
