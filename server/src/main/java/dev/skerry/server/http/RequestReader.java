package dev.skerry.server.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Netty's decoder, pulled from instead of pushing. Pipelined requests and unfinished heads thus
 * stay as bytes, which can be counted, and a head is measured before any of it becomes objects.
 */
final class RequestReader extends HttpRequestDecoder {
  static final int MAX_HEAD_BYTES = 1 << 20;
  static final int MAX_HEAD_LINES = 256;

  private final List<Object> decoded = new ArrayList<>(2);
  private ByteBuf input = Unpooled.EMPTY_BUFFER;
  private boolean inBody;
  private int lastHeadBytes;

  // How far the search for the end of the next head has come.
  private int searched;
  private int lineStart;
  private int lines;
  private boolean sawRequestLine;

  RequestReader() {
    super(
        new HttpDecoderConfig()
            .setMaxInitialLineLength(MAX_HEAD_BYTES)
            .setMaxHeaderSize(MAX_HEAD_BYTES)
            .setMaxChunkSize(Integer.MAX_VALUE));
  }

  void add(ByteBufAllocator allocator, ByteBuf received) {
    input = ByteToMessageDecoder.MERGE_CUMULATOR.cumulate(allocator, input, received);
  }

  /**
   * The next head or piece of a body, or null until more has arrived.
   *
   * @throws DecoderException if the input holds no request; a {@link TooLongFrameException} if the
   *     head is past its limits
   */
  @Nullable HttpObject next(ChannelHandlerContext context) throws Exception {
    if (decoded.isEmpty() && input.isReadable()) {
      if (inBody) {
        decode(context, input, decoded);
      } else if (findEndOfHead()) {
        decodeHead(context);
      }
    }
    if (!input.isReadable()) {
      dropInput();
    }
    var next = decoded.isEmpty() ? null : (HttpObject) decoded.removeFirst();
    if (next != null) {
      inBody = !(next instanceof LastHttpContent);
    }
    return next;
  }

  private boolean findEndOfHead() {
    int start = input.readerIndex();
    while (true) {
      int lineFeed = input.indexOf(start + searched, input.writerIndex(), (byte) '\n');
      searched = lineFeed < 0 ? input.readableBytes() : lineFeed + 1 - start;
      if (searched > MAX_HEAD_BYTES || lines > MAX_HEAD_LINES) {
        throw new TooLongFrameException();
      }
      if (lineFeed < 0) {
        return false;
      }
      boolean blank = searched - lineStart <= "\r\n".length();
      if (blank && sawRequestLine) {
        return true;
      }
      sawRequestLine |= !blank;
      lineStart = searched;
      lines++;
    }
  }

  private void decodeHead(ChannelHandlerContext context) throws Exception {
    lastHeadBytes = searched;
    searched = lineStart = lines = 0;
    sawRequestLine = false;
    decode(context, input.readSlice(lastHeadBytes), decoded);
    if (decoded.isEmpty()) {
      throw new DecoderException();
    }
  }

  int lastHeadBytes() {
    return lastHeadBytes;
  }

  boolean hasInput() {
    return input.isReadable();
  }

  int bufferBytes() {
    return input.capacity();
  }

  /** Gives up what has arrived and is not decoded, for another protocol to read. */
  ByteBuf handOver() {
    var rest = input;
    input = Unpooled.EMPTY_BUFFER;
    discard();
    return rest;
  }

  void discard() {
    dropInput();
    decoded.forEach(ReferenceCountUtil::release);
    decoded.clear();
  }

  private void dropInput() {
    input.release();
    input = Unpooled.EMPTY_BUFFER;
  }
}
