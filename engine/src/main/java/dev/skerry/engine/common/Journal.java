package dev.skerry.engine.common;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Notice;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.engine.common.JournalState.Mark;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/**
 * A numbered history in each scope, from which old commits are dropped. A row, or chunk, holds runs
 * of entries, each run from one command, and is stored under its last sequence.
 */
public final class Journal<E> {
  /** Every shard with a journal needs this timer. */
  public static final Timer<?> TRIM = JournalRetention.TRIM;

  private static final int RUN_BYTES = 16 * 1024;

  /** The entries are those with {@code floor < sequence <= head}. */
  public record Bounds(long floor, long head) {}

  /** An entry with the revision and the time of its commit. */
  public record Entry<E>(long sequence, long revision, long time, E content) {}

  private final long id;
  private final KeySpace<Long, Bytes> chunks;
  private final Codec<E> entries;
  private final JournalState unused;

  /**
   * The codec must delimit itself. The id is that of a key space for logs. The retention holds
   * until a scope sets its own.
   */
  public Journal(int id, Codec<E> entries, Duration retention) {
    unused = JournalState.UNUSED.withRetention(retention.toMillis());
    this.id = id;
    this.entries = entries;
    chunks = chunks(id);
  }

  static KeySpace<Long, Bytes> chunks(int id) {
    return new KeySpace<>(id, KeySpace.Kind.UNMETERED, Codec.NUMBER, Codec.RAW);
  }

  public int id() {
    return chunks.id();
  }

  public Bounds bounds(Rows rows) {
    var state = state(rows);
    return new Bounds(state.floor().sequence(), state.head().sequence());
  }

  /** What each append announces. */
  public Notice appended(Scope scope) {
    return new Notice(chunks.id(), scope, Bytes.EMPTY);
  }

  /** Returns the sequence of the first entry. */
  public long append(Txn txn, List<E> added) {
    var state = JournalRetention.beforeAppend(txn, id, state(txn));
    long first = state.head().sequence() + 1;
    long bytes = 0;
    for (int next = 0; next < added.size(); ) {
      int start = next;
      var run = new Encoder().bigEndian(0, Short.BYTES);
      run.unsigned(first + start).unsigned(txn.revision()).unsigned(txn.now());
      while (next < added.size() && run.length() < RUN_BYTES) {
        entries.write(run, added.get(next++));
      }
      var chunk = run.toBytes();
      ByteBuffer.wrap(chunk.array()).putShort((short) (next - start)); // Known only now.
      bytes += chunk.length();
      txn.put(chunks, first + next - 1, chunk);
    }
    var head = new Mark(first + added.size() - 1, txn.now(), state.head().bytes() + bytes);
    txn.put(JournalState.SPACE, id, state.withHead(head, txn.revision()));
    txn.charge(bytes);
    txn.announce(appended(txn.scope()));
    return first;
  }

  /** Uses up sequences in a journal that has never kept an entry. Returns the first of them. */
  public long skip(Txn txn, int count) {
    var state = state(txn);
    var head = new Mark(state.head().sequence() + count, txn.now(), 0);
    txn.put(JournalState.SPACE, id, state.withHead(head, txn.revision()).withFloor(head));
    return state.head().sequence() + 1;
  }

  /** Zero keeps entries for ever. */
  public void retain(Txn txn, Duration retention) {
    var state = state(txn);
    if (state.retentionMillis() != retention.toMillis()) {
      txn.put(
          JournalState.SPACE, id, JournalRetention.change(txn, id, state, retention.toMillis()));
    }
  }

  /** Raises the floor to a sequence, or to the head if that is lower. */
  public void trim(Txn txn, long through) {
    var state = state(txn);
    var floor = state.floor();
    var head = state.head();
    if (Math.min(through, head.sequence()) > floor.sequence()) {
      // Sizes are known only at marks, so this is an estimate, which the next such trim corrects.
      double share =
          (double) (through - floor.sequence()) / (double) (head.sequence() - floor.sequence());
      var raised =
          through >= head.sequence()
              ? head
              : new Mark(
                  through,
                  floor.time(),
                  floor.bytes() + (long) (share * (double) (head.bytes() - floor.bytes())));
      txn.put(JournalState.SPACE, id, JournalRetention.raiseFloor(txn, id, state, raised));
    }
  }

  /** Offers the entries above {@code after}, which is at least the floor, until one is declined. */
  public void read(Rows rows, long after, Predicate<Entry<E>> reader) {
    try (var stored = rows.scan(chunks, Range.of(after + 1, null))) {
      while (stored.next()) {
        for (var chunk = new Decoder(stored.value()); chunk.hasMore(); ) {
          if (!readRun(chunk, after, reader)) {
            return;
          }
        }
      }
    }
  }

  private boolean readRun(Decoder chunk, long after, Predicate<Entry<E>> reader) {
    long count = chunk.bigEndian(Short.BYTES);
    long first = chunk.unsigned();
    long revision = chunk.unsigned();
    long time = chunk.unsigned();
    for (long sequence = first; sequence < first + count; sequence++) {
      E content = entries.read(chunk);
      if (sequence > after && !reader.test(new Entry<>(sequence, revision, time, content))) {
        return false;
      }
    }
    return true;
  }

  private JournalState state(Rows rows) {
    return rows.get(JournalState.SPACE, id).orElse(unused);
  }
}
