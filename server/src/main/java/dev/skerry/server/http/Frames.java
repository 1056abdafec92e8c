package dev.skerry.server.http;

import dev.skerry.engine.codec.Bytes;
import io.netty.buffer.ByteBuf;

/** Several text frames in one buffer, so that they cost one write. */
public final class Frames {
  /** The longest payload that {@link #add} takes. */
  public static final int MAX_PAYLOAD_BYTES = 0xFFFF;

  public static final int HEADER_BYTES = 4;
  private static final int LAST = 0x80;
  private static final int TEXT = 0x1;
  private static final int TWO_BYTE_LENGTH = 126;

  final ByteBuf buffer;

  Frames(ByteBuf buffer) {
    this.buffer = buffer;
  }

  /** The payload that one more frame could have. */
  public int room() {
    return Math.min(buffer.writableBytes() - HEADER_BYTES, MAX_PAYLOAD_BYTES);
  }

  /** Adds a message, or a part of one, that is the two runs joined. */
  public void add(Bytes head, Bytes tail, boolean first, boolean last) {
    int length = head.length() + tail.length();
    buffer.writeByte((last ? LAST : 0) | (first ? TEXT : 0));
    if (length < TWO_BYTE_LENGTH) {
      buffer.writeByte(length);
    } else {
      buffer.writeByte(TWO_BYTE_LENGTH).writeShort(length);
    }
    buffer.writeBytes(head.array(), head.offset(), head.length());
    buffer.writeBytes(tail.array(), tail.offset(), tail.length());
  }
}
