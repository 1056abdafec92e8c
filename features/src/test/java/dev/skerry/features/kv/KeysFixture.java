package dev.skerry.features.kv;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Journal;
import dev.skerry.engine.testing.TestEngine;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Keys on a real engine, with a feed that keeps values for an hour. */
abstract class KeysFixture {
  static final Duration RETENTION = Duration.ofHours(1);

  TestEngine engine;

  @BeforeEach
  void open(@TempDir Path folder) {
    engine = new TestEngine(folder, Keys.TIMERS);
    engine.run(txn -> Feed.configure(txn, Feed.Mode.VALUES, RETENTION));
  }

  @AfterEach
  void close() {
    engine.close();
  }

  static Operation put(String key, String value) {
    return put(key, value, Duration.ZERO);
  }

  static Operation put(String key, String value, Duration ttl) {
    return Operation.put(Bytes.utf8(key), Bytes.utf8(value), ttl.toNanos());
  }

  static Operation delete(String key) {
    return Operation.delete(Bytes.utf8(key));
  }

  CompletableFuture<Written> submit(List<Operation> operations) {
    return engine.submit(new WriteKeys(operations, Condition.NONE, null));
  }

  Written write(Operation... operations) {
    return submit(List.of(operations)).join();
  }

  Optional<Bytes> get(Bytes key) {
    return engine.read(rows -> Keys.find(rows, key).map(row -> Keys.valueOf(rows, key, row)));
  }

  Optional<String> get(String key) {
    return get(Bytes.utf8(key)).map(Bytes::toString);
  }

  long tableBytes() {
    try (var view = engine.store.pin()) {
      return view.tableBytes();
    }
  }

  ReadFeed.Result feed(String from) {
    return engine.read(new ReadFeed(from, ReadFeed.MAX_LIMIT)::read);
  }

  ReadFeed.Page page(String from) {
    return assertInstanceOf(ReadFeed.Page.class, feed(from));
  }

  List<Change> changes(String from) {
    return page(from).changes().stream().map(Journal.Entry::content).toList();
  }
}
