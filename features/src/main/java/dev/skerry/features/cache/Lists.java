package dev.skerry.features.cache;

import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.function.Function;

/**
 * Keys that hold a sequence. Its positions have no gaps, so an element is found by a point read and
 * never by a scan over those that were popped.
 */
final class Lists {
  enum End {
    FRONT,
    BACK
  }

  private Lists() {}

  static Function<Rows, JsonText> range(Payload payload) {
    var key = Fields.key(payload);
    long start = payload.number("start", 0);
    int limit = Fields.limit(payload);
    return rows -> {
      var list = Cache.collection(rows, key, Kind.LIST);
      var answer = JsonBuilder.array();
      for (long index = start; index < list.size() && index - start < limit; index++) {
        var element = rows.get(Elements.SPACE, rowOf(list, index)).orElseThrow();
        Actions.limit(answer.value(element), Actions.MAX_RESULT_BYTES);
      }
      return answer.build();
    };
  }

  static Function<Txn, JsonText> push(Payload payload, End end) {
    var key = Fields.key(payload);
    var value = payload.any("value");
    return txn -> {
      var list = Cache.save(txn, key, resized(Cache.created(txn, key, Kind.LIST), end, 1));
      txn.put(Elements.SPACE, rowOf(list, end), value);
      return JsonText.of(list.size());
    };
  }

  static Function<Txn, JsonText> pop(Payload payload, End end) {
    var key = Fields.key(payload);
    return txn -> {
      var list = Cache.collection(txn, key, Kind.LIST);
      if (list.size() == 0) {
        return JsonText.NULL;
      }
      Cache.save(txn, key, resized(list, end, -1));
      var row = rowOf(list, end);
      var element = txn.get(Elements.SPACE, row).orElseThrow();
      txn.delete(Elements.SPACE, row);
      return element;
    };
  }

  private static Entry resized(Entry list, End end, int by) {
    return list.grownBy(by).markedAt(end == End.FRONT ? list.mark() - by : list.mark());
  }

  private static Owned rowOf(Entry list, End end) {
    return rowOf(list, end == End.FRONT ? 0 : list.size() - 1);
  }

  private static Owned rowOf(Entry list, long index) {
    return Elements.at(list, list.mark() + index);
  }
}
