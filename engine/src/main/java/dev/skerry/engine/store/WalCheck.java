package dev.skerry.engine.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.zip.CRC32C;

/**
 * Tells a torn write-ahead log from a damaged one, which none of RocksDB's recovery modes does:
 * they take a bad length near the end for the end, and refuse a last record that a power cut
 * garbled.
 *
 * <p>Each batch is synced before the next is written. So if another batch starts after a bad
 * record, the bad one was acknowledged; if none does, it is the one that was being written.
 */
final class WalCheck {
  /** What the log's files hold. */
  enum Finding {
    WHOLE,
    TORN,
    DAMAGED
  }

  // RocksDB's format: blocks of records, each a masked CRC-32C, a length, a type, then its bytes.
  private static final int BLOCK_BYTES = 32 * 1024;
  private static final int LENGTH = 4;
  private static final int TYPE = 6;
  private static final int HEADER_BYTES = 7;
  private static final int WHOLE_BATCH = 1;
  private static final int FIRST_PART = 2;
  private static final int CRC_MASK = 0xA282EAD8;

  /** RocksDB writes such a batch after it has recovered from a torn log. */
  private static final int EMPTY_BATCH_BYTES = 12;

  private final ByteBuffer block = ByteBuffer.allocate(BLOCK_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  private Finding finding = Finding.WHOLE;

  private WalCheck() {}

  /**
   * Also syncs the files, so that a batch which a crash left unsynced is durable before it is seen.
   */
  static Finding inspect(Path folder) throws IOException {
    var check = new WalCheck();
    try (var files = Files.list(folder)) {
      var oldestFirst =
          Comparator.comparingInt((Path file) -> file.toString().length())
              .thenComparing(Comparator.naturalOrder());
      for (var file :
          files.filter(path -> path.toString().endsWith(".log")).sorted(oldestFirst).toList()) {
        check.read(file);
      }
    }
    return check.finding;
  }

  private void read(Path file) throws IOException {
    try (var channel = FileChannel.open(file);
        var in = Channels.newInputStream(channel)) {
      channel.force(false);
      for (int size;
          finding != Finding.DAMAGED
              && (size = in.readNBytes(block.array(), 0, BLOCK_BYTES)) > 0; ) {
        readBlock(size);
      }
    }
  }

  private void readBlock(int size) {
    for (int at = 0; at + HEADER_BYTES <= size; ) {
      int length = Short.toUnsignedInt(block.getShort(at + LENGTH));
      if (!isRecord(at, length, size)) {
        finding = Finding.TORN;
        at++;
        continue;
      }
      int type = block.get(at + TYPE);
      if (finding == Finding.TORN
          && (type == FIRST_PART || (type == WHOLE_BATCH && length > EMPTY_BATCH_BYTES))) {
        finding = Finding.DAMAGED;
        return;
      }
      at += HEADER_BYTES + length;
    }
  }

  private boolean isRecord(int at, int length, int size) {
    int type = block.get(at + TYPE);
    // Past a bad record every offset is tried, so most must be ruled out without a checksum.
    boolean worthChecking = finding == Finding.WHOLE || type == WHOLE_BATCH || type == FIRST_PART;
    if (!worthChecking || at + HEADER_BYTES + length > size) {
      return false;
    }
    var crc = new CRC32C();
    crc.update(block.array(), at + TYPE, 1 + length);
    return block.getInt(at) == Integer.rotateRight((int) crc.getValue(), 15) + CRC_MASK;
  }
}
