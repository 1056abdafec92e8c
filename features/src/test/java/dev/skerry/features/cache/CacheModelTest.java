package dev.skerry.features.cache;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.ActionsFixture;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Seeded runs against plain collections. */
class CacheModelTest extends ActionsFixture {
  private static final List<String> VERBS =
      List.of(
          "set",
          "get",
          "delete",
          "expire",
          "ttl",
          "increment",
          "hset",
          "hget",
          "hdel",
          "sadd",
          "srem",
          "members",
          "lpush",
          "rpush",
          "lpop",
          "rpop",
          "range",
          "zadd",
          "zrem");

  /** A key of the model. Every value is an integer. */
  private static final class Key {
    final Kind kind;
    final List<Integer> values = new ArrayList<>();
    final Map<String, Integer> named = new TreeMap<>();
    long expiresAt = Long.MAX_VALUE;

    Key(Kind kind) {
      this.kind = kind;
    }

    String whole() {
      return switch (kind) {
        case VALUE -> values.getFirst().toString();
        case SET, LIST -> values.toString();
        case HASH, SORTED_SET ->
            named.entrySet().stream()
                .map(field -> "'" + field.getKey() + "':" + field.getValue())
                .collect(Collectors.joining(",", "{", "}"));
      };
    }
  }

  private final Random random = new Random(7);
  private final Map<String, Key> keys = new HashMap<>();
  private final Map<String, Double> scores = new HashMap<>();
  private long now;

  @Test
  void everyKindAnswersAsTheModelDoes() {
    for (int round = 0; round < 150; round++) {
      engine.change(txn -> IntStream.range(0, 60).forEach(_ -> compareOneAction(txn)));
      now += 10;
      engine.advance(Duration.ofMillis(10));
      keys.values().removeIf(key -> key.expiresAt <= now);
      if (round % 60 == 59) {
        engine.restart();
      }
    }
    keys.keySet().forEach(name -> call("cache.delete", "{'key':'" + name + "'}"));
    engine.advance(Duration.ofMillis(1));
    assertEquals(0, engine.read(Rows::logicalBytes));
  }

  private void compareOneAction(Txn txn) {
    var name = "k" + random.nextInt(8);
    var verb = VERBS.get(random.nextInt(VERBS.size()));
    if (List.of("set", "delete", "expire").contains(verb) && random.nextInt(5) > 0) {
      return; // Lets collections grow.
    }
    var label = "f" + random.nextInt(5);
    int number = random.nextInt(6);
    var payload =
        "{'key':'%s','field':'%s','member':'%s','value':#,'score':#,'by':#,'start':#,'limit':2,'ttl_ms':%d}"
            .formatted(name, label, label, 10 + 10 * number)
            .replace("#", "" + number);
    var step = prepare("cache." + verb, payload);
    var kind = kindOf(verb);
    if (kind != null && keys.containsKey(name) && keys.get(name).kind != kind) {
      assertEquals(
          Failure.Code.WRONG_TYPE, assertThrows(Failure.class, () -> step.runIn(txn)).code());
    } else {
      var expected =
          kind == null ? onAnyKind(verb, name, number) : onKind(kind, verb, name, label, number);
      assertEquals(json(String.valueOf(expected)), step.runIn(txn), verb + payload);
    }
  }

  private static Kind kindOf(String verb) {
    return switch (verb) {
      case "increment" -> Kind.VALUE;
      case "hset", "hget", "hdel" -> Kind.HASH;
      case "sadd", "srem", "members" -> Kind.SET;
      case "lpush", "rpush", "lpop", "rpop", "range" -> Kind.LIST;
      case "zadd", "zrem" -> Kind.SORTED_SET;
      default -> null;
    };
  }

  private Object onAnyKind(String verb, String name, int number) {
    if (verb.equals("set")) {
      keys.put(name, new Key(Kind.VALUE));
      keys.get(name).values.add(number);
    }
    var key = keys.get(name);
    if (key != null && List.of("set", "expire").contains(verb)) {
      key.expiresAt = now + 10 + 10L * number;
    }
    return switch (verb) {
      case "set" -> "{'stored':true}";
      case "expire" -> key != null;
      case "delete" -> "{'deleted':" + (keys.remove(name) != null) + "}";
      case "get" -> key == null ? null : key.whole();
      default -> key == null ? -2 : key.expiresAt == Long.MAX_VALUE ? -1 : key.expiresAt - now;
    };
  }

  private Object onKind(Kind kind, String verb, String name, String label, Integer number) {
    var key = keys.getOrDefault(name, new Key(kind));
    if (verb.matches("increment|hset|.add|.push")) {
      keys.put(name, key);
    }
    var values = key.values;
    switch (verb) {
      case "increment" -> values.add((values.isEmpty() ? 0 : values.removeFirst()) + number);
      case "hset", "zadd" -> key.named.put(label, number);
      case "hdel", "zrem" -> key.named.remove(label);
      case "sadd" -> values.addAll(values.contains(number) ? List.of() : List.of(number));
      case "srem" -> values.removeIf(number::equals);
      case "lpush" -> values.addFirst(number);
      case "rpush" -> values.addLast(number);
      default -> {}
    }
    return switch (verb) {
      case "hget" -> key.named.get(label);
      case "lpush", "rpush" -> values.size();
      case "lpop" -> values.isEmpty() ? null : values.removeFirst();
      case "rpop" -> values.isEmpty() ? null : values.removeLast();
      case "range" -> values.stream().skip(number).limit(2).toList();
      default -> key.whole();
    };
  }

  @Test
  void ranksHoldWhileATreeGrowsMovesAndShrinks() {
    // A long common start keeps the boundaries long, and so the branches narrow.
    var members =
        IntStream.range(0, 2500)
            .mapToObj(number -> "m".repeat(number % 10 == 0 ? 1 : 300) + number)
            .collect(Collectors.toCollection(ArrayList::new));
    changeInRounds(members, this::rescore);
    assertTrue(height() >= 4, "height " + height());
    engine.restart();
    changeInRounds(members, this::rescore);
    changeInRounds(members.subList(1, members.size()), this::remove);
    assertEquals(1, height());
    changeInRounds(members, this::remove);
    assertEquals(0, rowsIn(RankTree.NODES) + rowsIn(RankTree.COUNTS) + rowsIn(SortedSets.SCORES));
  }

  private void changeInRounds(List<String> members, BiConsumer<Txn, String> change) {
    Collections.shuffle(members, random);
    for (int from = 0; from < members.size(); from += 500) {
      var round = members.subList(from, Math.min(from + 500, members.size()));
      engine.change(txn -> round.forEach(member -> change.accept(txn, member)));
      engine.change(this::compareOrder);
    }
  }

  private void rescore(Txn txn, String member) {
    double number = (random.nextInt(9) - 4) / 2.0;
    if (random.nextBoolean()) {
      scores.put(member, number);
      onMember(txn, "zadd", member, ",'quiet':true,'score':" + number);
    } else {
      scores.merge(member, number, Double::sum);
      onMember(txn, "zincrement", member, ",'by':" + number);
    }
  }

  private void remove(Txn txn, String member) {
    scores.remove(member);
    assertEquals(
        json("{'size':" + scores.size() + "}"), onMember(txn, "zrem", member, ",'quiet':true"));
  }

  private JsonText onMember(Txn txn, String verb, String member, String more) {
    return prepare("cache." + verb, "{'key':'z','member':'" + member + "'" + more + "}").runIn(txn);
  }

  private void compareOrder(Txn txn) {
    var ascending =
        scores.keySet().stream().sorted().sorted(Comparator.comparing(scores::get)).toList();
    for (boolean descending : new boolean[] {false, true}) {
      var order = descending ? ascending.reversed() : ascending;
      var direction = ",'descending':" + descending;
      for (int rank = 0; rank < order.size(); rank += 1 + random.nextInt(5)) {
        var answer = onMember(txn, "zrank", order.get(rank), direction);
        assertEquals(json("" + rank), field(answer, "rank"));
        assertEquals(scores.get(order.get(rank)), field(answer, "score").decimal().doubleValue());
      }
      var listed = new ArrayList<String>();
      var page = prepare("cache.zrange", "{'key':'z','limit':1000" + direction + "}").runIn(txn);
      for (var items = page.entries(); items.next(); ) {
        listed.add(field(items.value(), "member").string().toString());
      }
      assertEquals(order.stream().limit(1000).toList(), listed);
    }
  }

  private int height() {
    return engine.read(
        rows -> {
          var tree = new RankTree(rows, Cache.find(rows, Bytes.utf8("z")).orElseThrow());
          int height = 1;
          for (var node = tree.node(RankTree.ROOT); !node.isLeaf(); height++) {
            node = tree.node(node.children().getFirst());
          }
          return height;
        });
  }
}
