package dev.skerry.features.kv;

import dev.skerry.engine.Command;
import dev.skerry.engine.Failure;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.engine.common.Request;
import dev.skerry.features.scopes.ScopeLimits;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Puts and deletes that take effect together. Building one checks it, away from the writer. */
public final class WriteKeys implements Command<Written> {
  private static final Bytes ACTION = Bytes.utf8("/v1/kv");
  private static final int OPERATION_OVERHEAD_BYTES = 17;

  /** What an operation takes in a batch, beyond its key and value. */
  private static final int ROW_BYTES = 128;

  /** One array, where a queue of large batches as objects kept the collector busy. */
  private final Bytes packed;

  private final int count;
  private final Condition condition;
  private final @Nullable Request request;

  private final boolean grows;

  /**
   * Throws {@link Failure} if any operation is not allowed.
   *
   * @param condition applies to the key of the first operation
   * @param requestId makes a repeat of this write return the first result
   */
  public WriteKeys(List<Operation> operations, Condition condition, @Nullable Bytes requestId) {
    if (operations.isEmpty()) {
      throw new Failure(Failure.Code.INVALID, "a batch needs at least one operation");
    }
    long bytes = 0;
    boolean anyPut = false;
    for (var operation : operations) {
      operation.check();
      bytes += operation.bytes();
      anyPut |= operation.value() != null;
    }
    if (bytes > KeyLimits.BATCH_BYTES) {
      throw new Failure(
          Failure.Code.TOO_LARGE,
          "a batch may hold %d bytes of keys and values, but this has %d"
              .formatted(KeyLimits.BATCH_BYTES, bytes));
    }
    count = operations.size();
    var out = new Encoder((int) bytes + OPERATION_OVERHEAD_BYTES * count);
    operations.forEach(operation -> Operation.CODEC.write(out, operation));
    packed = out.toBytes();
    this.condition = condition;
    grows = anyPut;

    request = requestId == null ? null : Request.of(requestId, ACTION, condition.encode(), packed);
  }

  @Override
  public Written run(Txn txn) {
    var earlier = request == null ? Optional.<Bytes>empty() : request.earlierResult(txn);
    if (earlier.isPresent()) {
      return Written.CODEC.read(new Decoder(earlier.get()));
    }
    var limits = ScopeLimits.of(txn);
    var written = grows ? limits.withinQuota(txn, () -> write(txn)) : write(txn);
    if (request != null) {
      request.remember(
          txn, Bytes.of(Written.CODEC.encode(written)), limits.requestRetentionMillis());
    }
    return written;
  }

  private Written write(Txn txn) {
    var changes = new ArrayList<Change>(count);
    for (var in = new Decoder(packed); in.hasMore(); ) {
      changes.add(Operation.CODEC.read(in).at(txn.now()));
    }
    if (!condition.isNone()) {
      condition.check(Keys.find(txn, changes.getFirst().key()));
    }
    long version = Feed.append(txn, changes);
    for (var change : changes) {
      Keys.apply(txn, change, version++);
    }
    return new Written(txn.numberOperations(changes.size()), txn.revision(), version - 1);
  }

  public void forEachKey(Consumer<Bytes> action) {
    for (var in = new Decoder(packed); in.hasMore(); ) {
      action.accept(Operation.CODEC.read(in).key());
    }
  }

  @Override
  public boolean grows() {
    return grows;
  }

  @Override
  public long heldBytes() {
    return packed.array().length + (long) ROW_BYTES * count;
  }
}
