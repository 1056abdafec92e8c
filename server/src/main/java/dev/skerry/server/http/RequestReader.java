package dev.skerry.server.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.DecoderResult;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Netty's decoder, pulled from instead of pushing. Pipelined requests thus stay as bytes until
 * their turn, and those bytes can be counted.
 */
final class RequestReader extends HttpRequestDecoder {
  static final int MAX_HEAD_BYTES = 1 << 20;
  static final int MAX_HEADERS = 256;

  private final List<Object> decoded = new ArrayList<>(2);
  private ByteBuf input = Unpooled.EMPTY_BUFFER;
  private @Nullable HttpMessage unfinishedHead;
  private long consumedBytes;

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

  /** The next head or piece of a body, or null until more has arrived. */
  @Nullable HttpObject next(ChannelHandlerContext context) throws Exception {
    while (decoded.isEmpty() && input.isReadable()) {
      int before = input.readableBytes();
      decode(context, input, decoded);
      consumedBytes += before - input.readableBytes();
      if (before == input.readableBytes()) {
        break;
      }
    }
    if (!input.isReadable()) {
      dropInput();
    }
    if (decoded.isEmpty()) {
      return null;
    }
    var next = (HttpObject) decoded.removeFirst();
    if (next instanceof HttpRequest head) {
      if (isHeadOverLimit(consumedBytes)) {
        head.setDecoderResult(DecoderResult.failure(new TooLongFrameException()));
      }
      unfinishedHead = null;
    }
    return next;
  }

  @Override
  protected HttpMessage createMessage(String[] requestLine) throws Exception {
    var head = super.createMessage(requestLine);
    unfinishedHead = head;
    return head;
  }

  /** Call between requests. */
  void startHead() {
    consumedBytes = 0;
  }

  /** How much of the head has been decoded, when asked before any of the body. */
  long decodedHeadBytes() {
    return consumedBytes;
  }

  boolean isHeadOverLimit(long bytes) {
    return bytes > MAX_HEAD_BYTES
        || (unfinishedHead != null && unfinishedHead.headers().size() > MAX_HEADERS);
  }

  int undecodedBytes() {
    return input.readableBytes();
  }

  int bufferBytes() {
    return input.capacity();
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
