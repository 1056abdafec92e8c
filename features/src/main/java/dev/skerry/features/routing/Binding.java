package dev.skerry.features.routing;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.Collection;
import java.util.Comparator;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/** Sends the messages whose topic matches a pattern to a queue. */
record Binding(Bytes id, Bytes pattern, Bytes queue, JsonText delivery) {
  private static final Codec<Binding> CODEC =
      new Codec<>(
          (out, binding) ->
              out.sized(binding.id)
                  .sized(binding.pattern)
                  .sized(binding.queue)
                  .raw(binding.delivery.bytes()),
          in -> new Binding(in.sized(), in.sized(), in.sized(), new JsonText(in.rest())));

  static final KeySpace<Bytes, Binding> BY_ID =
      new KeySpace<>(40, KeySpace.Kind.METERED, Codec.RAW, CODEC);

  /** By the pattern's escaped stem and the id, so a publish reads only bindings that may match. */
  static final KeySpace<Bytes, Binding> BY_STEM =
      new KeySpace<>(41, KeySpace.Kind.METERED, Codec.RAW, CODEC);

  static void remove(Txn txn, Bytes id) {
    txn.get(BY_ID, id).ifPresent(old -> txn.delete(BY_STEM, old.stemKey()));
    txn.delete(BY_ID, id);
  }

  /** For each matching queue, in order of name, the binding with the lowest id. */
  static Collection<Binding> chosenFor(Rows rows, Topic topic) {
    var byQueue = new TreeMap<Bytes, Binding>();
    for (var stem : topic.stems()) {
      var prefix = prefixOf(stem);
      try (var candidates = rows.scan(BY_STEM, Range.of(prefix, prefix.prefixEnd()))) {
        while (candidates.next()) {
          var binding = candidates.value();
          if (binding.topic().matches(topic)) {
            byQueue.merge(
                binding.queue, binding, BinaryOperator.minBy(Comparator.comparing(Binding::id)));
          }
        }
      }
    }
    return byQueue.values();
  }

  void save(Txn txn) {
    remove(txn, id);
    txn.put(BY_ID, id, this);
    txn.put(BY_STEM, stemKey(), this);
  }

  Topic topic() {
    return Topic.of(pattern.toString());
  }

  JsonText describe() {
    return JsonBuilder.object()
        .put("id", id)
        .put("topic", pattern)
        .put("queue", queue)
        .put("delivery", delivery)
        .build();
  }

  private Bytes stemKey() {
    return prefixOf(topic().stem()).concat(id);
  }

  private static Bytes prefixOf(String stem) {
    return new Encoder().escaped(Bytes.utf8(stem)).toBytes();
  }
}
