package dev.skerry.server.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameDecoder;
import io.netty.handler.codec.http.websocketx.WebSocketDecoderConfig;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Netty's frame decoder, pulled from for the same reason as the {@link RequestReader}. */
final class FrameReader extends WebSocket13FrameDecoder {
  private final List<Object> decoded = new ArrayList<>(1);
  private ByteBuf input;

  FrameReader(int maxFrameBytes, ByteBuf alreadyReceived) {
    super(WebSocketDecoderConfig.newBuilder().maxFramePayloadLength(maxFrameBytes).build());
    input = alreadyReceived;
  }

  void add(ByteBufAllocator allocator, ByteBuf received) {
    input = ByteToMessageDecoder.MERGE_CUMULATOR.cumulate(allocator, input, received);
  }

  @Nullable WebSocketFrame next(ChannelHandlerContext context) throws Exception {
    if (input.isReadable()) {
      decode(context, input, decoded);
    }
    if (!input.isReadable()) {
      discard();
    } else if (decoded.isEmpty() && input.readerIndex() > input.readableBytes()) {
      // A busy socket is never without part of a frame, and its buffer would only grow.
      var rest = input.copy();
      input.release();
      input = rest;
    }
    return decoded.isEmpty() ? null : (WebSocketFrame) decoded.removeFirst();
  }

  int undecodedBytes() {
    return input.readableBytes();
  }

  int bufferBytes() {
    return input.capacity();
  }

  void discard() {
    input.release();
    input = Unpooled.EMPTY_BUFFER;
  }
}
