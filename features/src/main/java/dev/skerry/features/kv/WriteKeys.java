package dev.skerry.features.kv;

import dev.skerry.engine.Command;
import dev.skerry.engine.Failure;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.engine.common.Request;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts and deletes that take effect together. Building one checks it, away from the writer. */
public final class WriteKeys implements Command<Written> {
  private static final int OPERATION_OVERHEAD_BYTES = 64;

  private final List<Operation> operations;
  private final Condition condition;
  private final @Nullable Request request;
  private final long heldBytes;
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
    this.operations = operations;
    this.condition = condition;
    grows = anyPut;
    heldBytes = bytes + (long) OPERATION_OVERHEAD_BYTES * operations.size();
    request = requestId == null ? null : Request.of(requestId, content(operations, condition));
  }

  @Override
  public Written run(Txn txn) {
    return request == null ? write(txn) : request.once(txn, Written.CODEC, () -> write(txn));
  }

  private Written write(Txn txn) {
    if (!condition.isNone()) {
      condition.check(Keys.find(txn, operations.getFirst().key()));
    }
    var changes = new ArrayList<Change>(operations.size());
    for (var operation : operations) {
      changes.add(operation.at(txn.now()));
    }
    long version = Feed.append(txn, changes);
    for (var change : changes) {
      Keys.apply(txn, change, version++);
    }
    return new Written(txn.numberOperations(changes.size()), txn.revision(), version - 1);
  }

  @Override
  public boolean grows() {
    return grows;
  }

  @Override
  public long heldBytes() {
    return heldBytes;
  }

  private static Bytes content(List<Operation> operations, Condition condition) {
    var out = new Encoder().sized(Bytes.utf8("kv"));
    condition.write(out);
    for (var operation : operations) {
      Change.CODEC.write(out.unsigned(operation.ttlNanos()), operation.at(0));
    }
    return out.toBytes();
  }
}
