package dev.skerry.features.cache;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keys that give members scores. A {@link RankTree} keeps the members in order. */
final class SortedSets {
  static final KeySpace<Owned, Score> SCORES =
      new KeySpace<>(51, KeySpace.Kind.METERED, Owned.CODEC, Score.CODEC);

  private SortedSets() {}

  static Function<Rows, JsonText> range(Payload payload) {
    var key = Fields.key(payload);
    int limit = Fields.limit(payload);
    boolean descending = Fields.descending(payload);
    return rows -> {
      var set = Cache.collection(rows, key, Kind.SORTED_SET);
      var answer = JsonBuilder.array();
      for (var place : new RankTree(rows, set).first(limit, descending)) {
        var in = new Decoder(place);
        var score = Score.CODEC.read(in);
        answer.open('{').put("member", in.rest()).put("score", score.toJson()).close('}');
        Actions.limit(answer, Actions.MAX_RESULT_BYTES);
      }
      return answer.build();
    };
  }

  static Function<Rows, JsonText> rank(Payload payload) {
    var key = Fields.key(payload.only("key", "member", "descending"));
    var member = Fields.text(payload, "member");
    boolean descending = Fields.descending(payload);
    return rows -> {
      var set = Cache.collection(rows, key, Kind.SORTED_SET);
      var score = rows.get(SCORES, set.row(member)).orElse(null);
      if (score == null) {
        return JsonText.NULL;
      }
      long below = new RankTree(rows, set).rankOf(placeOf(score, member));
      return JsonBuilder.object()
          .put("rank", descending ? set.size() - 1 - below : below)
          .put("score", score.toJson())
          .build();
    };
  }

  static Function<Txn, JsonText> add(Payload payload) {
    var key = Fields.key(payload);
    var member = Fields.text(payload, "member");
    var score = Score.of(payload, "score");
    return Contents.after(
        payload, txn -> rescore(txn, key, Cache.created(txn, key, Kind.SORTED_SET), member, score));
  }

  static Function<Txn, JsonText> increment(Payload payload) {
    var key = Fields.key(payload.only("key", "member", "by"));
    var member = Fields.text(payload, "member");
    var by = Score.of(payload, "by");
    return txn -> {
      var set = Cache.created(txn, key, Kind.SORTED_SET);
      var sum = txn.get(SCORES, set.row(member)).map(by::plus).orElse(by);
      rescore(txn, key, set, member, sum);
      return sum.toJson();
    };
  }

  static Function<Txn, JsonText> remove(Payload payload) {
    var key = Fields.key(payload);
    var member = Fields.text(payload, "member");
    return Contents.after(
        payload,
        txn -> rescore(txn, key, Cache.collection(txn, key, Kind.SORTED_SET), member, null));
  }

  /** A null score removes the member. */
  private static Entry rescore(Txn txn, Bytes key, Entry set, Bytes member, @Nullable Score score) {
    var old = txn.get(SCORES, set.row(member)).orElse(null);
    if (Objects.equals(old, score)) {
      return set;
    }
    var tree = new RankTreeEditor(txn, set);
    if (score == null) {
      txn.delete(SCORES, set.row(member));
    } else {
      txn.put(SCORES, set.row(member), score);
      tree.insert(placeOf(score, member));
    }
    if (old != null) {
      tree.remove(placeOf(old, member));
    }
    return tree.set().equals(set) ? set : Cache.save(txn, key, tree.set());
  }

  /** Bytes that sort by score, then by member. */
  private static Bytes placeOf(Score score, Bytes member) {
    var out = new Encoder(Long.BYTES + member.length());
    Score.CODEC.write(out, score);
    return out.raw(member).toBytes();
  }
}
