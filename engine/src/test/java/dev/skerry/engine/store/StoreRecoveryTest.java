package dev.skerry.engine.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.testing.FileSizeLimit;
import dev.skerry.engine.testing.TestEngine;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.RocksDBException;

class StoreRecoveryTest {
  private static final int COMMITS = 200;

  @TempDir Path running;
  @TempDir Path crashed;

  /**
   * Leaves in {@code crashed} what a SIGKILL would: commits that are in the write-ahead log only.
   */
  @BeforeEach
  void commitAndCrash() throws IOException {
    try (var store = Store.open(TestEngine.settings(running))) {
      for (int revision = 1; revision <= COMMITS; revision++) {
        var effects = new Effects();
        effects.rows().put(new byte[] {100, (byte) revision}, new byte[1000]);
        store.apply(
            Batch.after(
                store.position(), new Position(new UUID(1, 1), 1, revision, 0, 0), effects));
      }
      try (var files = Files.newDirectoryStream(running)) {
        for (var file : files) {
          Files.copy(file, crashed.resolve(file.getFileName()));
        }
      }
    }
  }

  @Test
  void aTornTailLosesOnlyTheCommitThatWasBeingWritten() throws IOException {
    try (var log = writeAheadLog()) {
      log.setLength(log.length() - 10);
    }
    assertEquals(COMMITS - 1, revisionOnOpening(false));
  }

  @Test
  void damageInTheMiddleStopsTheStartUntilTheOperatorAcceptsTheLoss() throws IOException {
    try (var log = writeAheadLog()) {
      log.seek(log.length() / 2);
      log.write("damage".getBytes(UTF_8));
    }
    assertRefused("is damaged");
    assertRefused("--salvage");
    assertEquals(COMMITS / 2.0, (double) revisionOnOpening(true), 2);
    try (var store = Store.open(TestEngine.settings(crashed))) {
      assertNotEquals(new UUID(1, 1), store.position().database());
    }
  }

  @Test
  void aLastRecordThatAPowerCutGarbledIsATornTail() throws IOException {
    try (var log = writeAheadLog()) {
      log.seek(log.length() - 60);
      log.write("garbage".getBytes(UTF_8));
    }
    assertEquals(COMMITS - 1, revisionOnOpening(false));
  }

  @Test
  void noFlippedBitBeforeTheLastCommitPassesForTheEndOfTheLog() throws IOException {
    try (var log = writeAheadLog()) {
      // Two whole records of the last block, so their lengths and types too.
      for (long at = log.length() - 3400; at < log.length() - 1200; at++) {
        flip(log, at);
        assertEquals(WalCheck.Finding.DAMAGED, WalCheck.inspect(crashed));
        flip(log, at);
      }
    }
    assertEquals(WalCheck.Finding.WHOLE, WalCheck.inspect(crashed));
  }

  private static void flip(RandomAccessFile file, long at) throws IOException {
    file.seek(at);
    int old = file.read();
    file.seek(at);
    file.write(old ^ 0x40);
  }

  @Test
  void aFolderThatLostItsCurrentFileIsNotTakenForANewOne() throws IOException {
    var current = Files.move(crashed.resolve("CURRENT"), running.resolve("kept"));
    assertRefused("CURRENT");
    Files.move(current, crashed.resolve("CURRENT"));
    assertEquals(COMMITS, revisionOnOpening(false));
  }

  @Test
  void aNewerFormatIsRefused() throws RocksDBException {
    var database = Database.open(TestEngine.settings(crashed), true);
    database.rocks.put(Identity.KEY, new byte[] {2});
    database.close();
    assertRefused("use a newer Skerry");
  }

  @Test
  void aStoreThatCannotBeWrittenAtStartServesReadsAndRecovers() {
    var opened = new AtomicReference<Store>();
    FileSizeLimit.during(0, () -> opened.set(Store.open(TestEngine.settings(crashed))));
    try (var store = opened.get()) {
      try (var view = store.pin()) {
        assertNotNull(view.get(new byte[] {100, (byte) COMMITS}));
      }
      assertFalse(store.writable());
      store.reopen();
      assertTrue(store.writable());
      assertEquals(COMMITS, store.position().revision());
    }
  }

  private RandomAccessFile writeAheadLog() throws IOException {
    try (var logs = Files.newDirectoryStream(crashed, "*.log")) {
      return new RandomAccessFile(logs.iterator().next().toFile(), "rw");
    }
  }

  private long revisionOnOpening(boolean salvage) {
    try (var store = Store.open(new StoreSettings(crashed, 4 << 20, 4 << 20, salvage))) {
      return store.position().revision();
    }
  }

  private void assertRefused(String words) {
    var message = assertThrows(StoreException.class, () -> revisionOnOpening(false)).getMessage();
    assertTrue(message.contains(words), message);
  }
}
