package dev.skerry.server.http;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.function.Consumer;

/** A request body as it arrives. Memory is claimed for what has come, not for what was promised. */
final class Body {
  private static final byte[] NOTHING = new byte[0];

  final Consumer<byte[]> consumer;
  private final int length;
  private final int cost;
  private final MemoryBudget.Claim claim;
  private byte[] bytes = NOTHING;
  private int filled;

  /** {@code length} is the one declared or, for a chunked body, the limit. */
  Body(int length, int cost, MemoryBudget.Claim claim, Consumer<byte[]> consumer) {
    this.length = length;
    this.cost = cost;
    this.claim = claim;
    this.consumer = consumer;
  }

  static Failure tooLarge(int maxBytes) {
    return new Failure(Failure.Code.TOO_LARGE, "the body may be " + maxBytes + " bytes");
  }

  void add(ByteBuf piece) {
    int size = piece.readableBytes();
    if (filled + size > length) {
      throw tooLarge(length);
    }
    if (filled + size > bytes.length) {
      int capacity = (int) Math.min(length, 4L * (filled + size));
      if (!claim.resize(capacity)) {
        throw MemoryBudget.exhausted();
      }
      bytes = Arrays.copyOf(bytes, capacity);
    }
    piece.readBytes(bytes, filled, size);
    filled += size;
  }

  byte[] finish() {
    if (!claim.resize((long) cost * filled)) {
      throw MemoryBudget.exhausted();
    }
    return Bytes.of(bytes, 0, filled).toArray();
  }
}
