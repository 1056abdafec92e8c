package dev.skerry.features.documents;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.testing.TestEngine;
import dev.skerry.features.ActionsFixture;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonText;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random path operations on one large document, against plain maps and lists. */
class FragmentModelTest extends ActionsFixture {
  private static final Documents.Address ADDRESS =
      new Documents.Address(Bytes.utf8("c"), Bytes.utf8("d"));

  /** The document is the member "d" of this. Scalars are their text. */
  private final Map<String, Object> model = new TreeMap<>();

  private Random random;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6})
  void aFragmentedDocumentBehavesAsAPlainOne(int seed) {
    random = new Random(seed);
    long mostFragments = 0;
    for (int step = 0; step < 3000; step++) {
      boolean shrinking = step / 500 % 2 == 1;
      operate(
          shrinking ? existingPath() : randomPath(),
          shrinking && random.nextInt(8) > 0 ? 0 : random.nextInt(6));
      var path =
          step % 100 == 0
              ? List.<String>of()
              : random.nextBoolean() ? randomPath() : existingPath();
      assertEquals(textOf(find(path)), stored(path), "at " + path + " in step " + step);
      if (step % 100 == 0) {
        mostFragments = Math.max(mostFragments, rowsIn(Fragments.SPACE));
      }
      if (random.nextInt(1500) == 0) {
        engine.restart();
      }
    }
    assertTrue(mostFragments > 50, "the document stayed small");
    edit(List.of(), draft -> draft.delete(FieldPath.ROOT)).join();
    assertEquals(0, rowsIn(Fragments.SPACE), "fragments were left behind");
  }

  @Test
  void aNestedWriteInTenMegabytesWritesOneFragment() {
    var members =
        IntStream.range(0, 150_000)
            .mapToObj(number -> "'k%d':{'n':0,'text':'%048d'}".formatted(number, number));
    call(
        "document.put",
        "{'collection':'c','id':'d','value':{'wide':{"
            + members.collect(Collectors.joining(","))
            + "}}}");
    engine.restart();
    var written = new CopyOnWriteArrayList<byte[]>();
    engine.store.subscribe(
        batch ->
            batch
                .effects()
                .rows()
                .forEach(
                    (key, value) -> written.add(Bytes.of(key).concat(Bytes.of(value)).toArray())));
    call(
        "document.patch",
        "{'collection':'c','id':'d','ops':[{'op':'add','path':'wide.k77777.n'}]}");
    assertEquals(1, written.stream().filter(row -> row[0] == Fragments.SPACE.id()).count());
    assertTrue(written.stream().mapToInt(row -> row.length).sum() < 2 * FragmentEditor.ROW_BYTES);
  }

  private String name() {
    // Stars, brackets and quotes in names and strings must not pass for structure.
    return random.nextInt(5) == 0
        ? "*\"{*]" + random.nextInt(3)
        : "k"
            + random.nextInt(random.nextBoolean() ? 4 : 3000)
            + "x".repeat(random.nextInt(200) == 0 ? 5000 : 0);
  }

  private List<String> randomPath() {
    return Stream.generate(this::name).limit(random.nextInt(1, 4)).toList();
  }

  private List<String> existingPath() {
    var path = new ArrayList<String>();
    for (var at = model.get("d");
        at instanceof Map<?, ?> object
            && !object.isEmpty()
            && (path.isEmpty() || random.nextInt(3) > 0); ) {
      path.add((String) List.copyOf(object.keySet()).get(random.nextInt(object.size())));
      at = object.get(path.getLast());
    }
    return path.isEmpty() ? randomPath() : path;
  }

  private Object randomValue(int depth) {
    int size = depth == 0 && random.nextInt(12) == 0 ? random.nextInt(3000) : random.nextInt(3);
    return switch (random.nextInt(depth > 1 ? 2 : 4)) {
      case 0 -> Integer.toString(random.nextInt(3));
      case 1 -> "\"[*" + "s".repeat(random.nextInt(300) == 0 ? 9000 : random.nextInt(60)) + "\"";
      case 2 ->
          Stream.generate(() -> randomValue(depth + 1))
              .limit(size)
              .collect(Collectors.toCollection(ArrayList::new));
      default ->
          Stream.generate(this::name)
              .limit(size)
              .collect(
                  Collectors.toMap(
                      name -> name,
                      _ -> randomValue(depth + 1),
                      (first, _) -> first,
                      TreeMap::new));
    };
  }

  @SuppressWarnings("unchecked")
  private void operate(List<String> path, int kind) {
    var at = fieldPath(path);
    var old = find(path);
    var value = kind == 5 ? Integer.toString(random.nextInt(3)) : randomValue(0);
    var text = JsonText.literal(textOf(value));
    var parent = find(path.subList(0, path.size() - 1));
    if (kind == 0) {
      assertEquals(old != null, edit(path, draft -> draft.delete(at)).join());
      if (old != null) {
        ((Map<String, Object>) parent).remove(path.getLast());
      }
      model.remove("d", Map.of());
      return;
    }
    var outcome =
        edit(
            path,
            draft -> {
              switch (kind) {
                case 1, 2 -> draft.set(at, text);
                case 3, 4 -> draft.push(at, text);
                default -> draft.pull(at, text);
              }
              return true;
            });
    if ((parent != null && !(parent instanceof Map))
        || (kind > 2 && old != null && !(old instanceof List))) {
      assertEquals(Failure.Code.WRONG_TYPE, TestEngine.codeOf(outcome));
      return;
    }
    outcome.join();
    var list = kind > 2 && old != null ? (List<Object>) old : new ArrayList<>();
    if (kind == 5) {
      list.removeIf(value::equals);
    } else {
      list.add(value);
    }
    put(path, kind <= 2 ? value : list);
  }

  @SuppressWarnings("unchecked")
  private void put(List<String> path, Object value) {
    var object = model;
    var name = "d";
    for (var next : path) {
      object =
          (Map<String, Object>)
              object.compute(name, (_, old) -> old instanceof Map ? old : new TreeMap<>());
      name = next;
    }
    object.put(name, value);
  }

  private Object find(List<String> path) {
    var at = model.get("d");
    for (var name : path) {
      at = at instanceof Map<?, ?> object ? object.get(name) : null;
    }
    return at;
  }

  private static String textOf(Object value) {
    return switch (value) {
      case null -> null;
      case Map<?, ?> object ->
          object.entrySet().stream()
              .map(
                  member ->
                      "\""
                          + member.getKey().toString().replace("\"", "\\\"")
                          + "\":"
                          + textOf(member.getValue()))
              .collect(Collectors.joining(",", "{", "}"));
      case List<?> list ->
          list.stream().map(FragmentModelTest::textOf).collect(Collectors.joining(",", "[", "]"));
      default -> (String) value;
    };
  }

  private static FieldPath fieldPath(List<String> path) {
    return new FieldPath(path.stream().map(Bytes::utf8).toList());
  }

  private CompletableFuture<Boolean> edit(List<String> path, Function<Draft, Boolean> change) {
    var edit =
        new Documents.Edit(ADDRESS, Documents.Style.PATH, List.of(fieldPath(path)), 0L, null);
    return engine.submit(txn -> Documents.edit(txn, edit, change).result());
  }

  private String stored(List<String> path) {
    return engine
        .read(rows -> Documents.find(rows, ADDRESS).map(document -> document.at(fieldPath(path))))
        .map(JsonText::toString)
        .orElse(null);
  }
}
