package dev.skerry.features.kv;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.testing.Eventually;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TombstoneTest extends KeysFixture {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aScanStopsWalkingOverDeletedKeysOnceCompactionHasRun(boolean reverse) {
    var keys = IntStream.range(0, 200_000).mapToObj(number -> "p/m" + number).toList();
    submit(keys.stream().map(key -> put(key, "v")).toList()).join();
    write(put("p/a", "v"), put("p/z", "v"));
    submit(keys.stream().map(KeysFixture::delete).toList()).join();

    var scan = new ScanKeys(ScanKeys.range(Bytes.utf8("p/"), null, null, reverse), 2, null, true);
    var expected = reverse ? List.of("p/z", "p/a") : List.of("p/a", "p/z");
    Eventually.holds(
        "a scan meets no run of tombstones",
        () -> {
          long before = tombstoneRuns();
          assertEquals(
              expected,
              engine.read(scan::read).items().stream().map(item -> item.key().toString()).toList());
          return tombstoneRuns() == before;
        });
    assertTrue(tombstoneRuns() > 0, "the first scan should have met them");
  }

  private long tombstoneRuns() {
    try (var view = engine.store.pin()) {
      return view.tombstoneRuns();
    }
  }
}
