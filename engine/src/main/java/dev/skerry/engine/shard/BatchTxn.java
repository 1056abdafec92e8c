package dev.skerry.engine.shard;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Command;
import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Notice;
import dev.skerry.engine.Range;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.WriteId;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.store.Effects;
import dev.skerry.engine.store.StoredRows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Writes straight into the open batch, and keeps what it replaced in case the command fails. */
final class BatchTxn extends ScopeRows implements Txn {
  // A command's budget, set above anything that the protocols' own limits allow.
  static final int MAX_ROWS = 10_000_000;
  static final long MAX_WRITTEN_BYTES = 256L << 20;

  private final OpenBatch batch;
  private final DueIndex due;
  private final int reclaimedBefore;
  private final long sequenceBefore;
  private final List<Notice> notices = new ArrayList<>();

  /** For each write: its key, then what the batch held for that key before. */
  private final List<byte @Nullable []> undo = new ArrayList<>();

  private long charged;
  private long writtenBytes;
  private int rows;

  // A write usually follows a read of the same row, and needs the same answer for metering.
  private byte @Nullable [] lastReadKey;
  private byte @Nullable [] lastReadValue;

  BatchTxn(StoredRows overlay, OpenBatch batch, DueIndex due, Scope scope, long now) {
    super(overlay, scope, batch.position, now);
    this.batch = batch;
    this.due = due;
    reclaimedBefore = batch.effects.reclaimed().size();
    sequenceBefore = batch.sequence;
  }

  /** Runs the command, and leaves either all of its effects in the batch or none. */
  <R> R execute(Command<R> command) {
    try {
      R result = command.run(this);
      if (charged != 0) {
        put(LOGICAL_BYTES, Codec.Only.ROW, logicalBytes());
      }
      batch.effects.notices().addAll(notices);
      batch.writtenBytes += writtenBytes;
      return result;
    } catch (RuntimeException | StackOverflowError e) {
      rollBack();
      throw Failure.from(e);
    }
  }

  boolean wrote() {
    return !undo.isEmpty() || batch.sequence != sequenceBefore;
  }

  private void rollBack() {
    batch.recent.clear();
    while (!undo.isEmpty()) {
      var replaced = undo.removeLast();
      batch.effects.rows().compute(requireNonNull(undo.removeLast()), (_, _) -> replaced);
    }
    var reclaimed = batch.effects.reclaimed();
    reclaimed.subList(reclaimedBefore, reclaimed.size()).clear();
    batch.sequence = sequenceBefore;
  }

  @Override
  public <K, V> Optional<V> get(KeySpace<K, V> space, K key) {
    var value = batch.recent.get(space, scope(), key);
    if (value == null) {
      value = super.get(space, key);
      batch.recent.put(space, scope(), key, value);
    }
    return value;
  }

  @Override
  public <K, V> void put(KeySpace<K, V> space, K key, V value) {
    write(space.kind(), space.encodeKey(scope(), key), space.values().encode(value));
    batch.recent.put(space, scope(), key, Optional.of(value));
  }

  @Override
  public <K, V> void delete(KeySpace<K, V> space, K key) {
    write(space.kind(), space.encodeKey(scope(), key), Effects.DELETED);
    batch.recent.put(space, scope(), key, Optional.empty());
  }

  private void write(KeySpace.Kind kind, byte[] key, byte[] value) {
    if (kind == KeySpace.Kind.METERED) {
      var old = read(key);
      if (old == null && Effects.isDeleted(value)) {
        return;
      }
      charged += Effects.isDeleted(value) ? 0 : key.length + value.length;
      charged -= old == null ? 0 : key.length + old.length;
    }
    countRow();
    writtenBytes += key.length + value.length;
    if (writtenBytes > MAX_WRITTEN_BYTES) {
      throw overBudget("write more than " + MAX_WRITTEN_BYTES + " bytes");
    }
    lastReadKey = null;
    undo.add(key);
    undo.add(batch.effects.rows().put(key, value));
  }

  @Override
  byte @Nullable [] read(byte[] key) {
    if (!Arrays.equals(key, lastReadKey)) {
      countRow();
      lastReadValue = super.read(key);
      lastReadKey = key;
      batch.readBytes += lastReadValue == null ? 0 : lastReadValue.length;
    }
    return lastReadValue;
  }

  @Override
  void countRow() {
    if (++rows > MAX_ROWS) {
      throw overBudget("read and write more than " + MAX_ROWS + " rows");
    }
  }

  private static Failure overBudget(String what) {
    return new Failure(Failure.Code.TOO_LARGE, "one command may not " + what);
  }

  @Override
  public void charge(long bytes) {
    charged += bytes;
  }

  @Override
  public long charged() {
    return charged;
  }

  @Override
  public long logicalBytes() {
    return super.logicalBytes() + charged;
  }

  @Override
  public <K, V> void reclaim(KeySpace<K, V> space, Range<K> range) {
    var span = space.span(scope(), range);
    if (!span.isEmpty()) {
      batch.effects.reclaimed().add(span);
    }
  }

  @Override
  public <S> void schedule(Timer<S> timer, S subject, long dueAt) {
    due.add(this, DueIndex.Entry.of(timer, scope(), subject, dueAt));
  }

  @Override
  public <S> void cancel(Timer<S> timer, S subject, long dueAt) {
    delete(DueIndex.ENTRIES, DueIndex.Entry.of(timer, scope(), subject, dueAt));
  }

  @Override
  public void announce(Notice notice) {
    notices.add(notice);
  }

  @Override
  public WriteId numberOperations(int count) {
    batch.sequence += count;
    return new WriteId(batch.position.epoch(), batch.sequence);
  }
}
