package dev.skerry.server.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.OutputStream;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonRecyclerPools;

/** Answers whose body is one JSON object. The caller writes its members. */
public final class Json {
  private static final JsonFactory FACTORY =
      JsonFactory.builder().recyclerPool(JsonRecyclerPools.threadLocalPool()).build();

  private Json() {}

  /** For an answer of a few short members. */
  public static FullHttpResponse small(HttpResponseStatus status, Consumer<JsonGenerator> members) {
    return render(status, Unpooled.buffer(128), _ -> {}, members);
  }

  /** For an answer of any size, whose memory is reserved as it grows. */
  public static FullHttpResponse large(
      Exchange exchange, int expectedBytes, Consumer<JsonGenerator> members) {
    return render(
        HttpResponseStatus.OK,
        ByteBufAllocator.DEFAULT.directBuffer(expectedBytes),
        exchange::reserve,
        members);
  }

  private static FullHttpResponse render(
      HttpResponseStatus status,
      ByteBuf content,
      IntConsumer reserve,
      Consumer<JsonGenerator> members) {
    var out =
        new ByteBufOutputStream(content) {
          @Override
          public void write(byte[] bytes, int offset, int length) {
            reserve.accept(length);
            content.writeBytes(bytes, offset, length);
          }
        };
    try {
      var json = FACTORY.createGenerator(ObjectWriteContext.empty(), (OutputStream) out);
      json.writeStartObject();
      members.accept(json);
      json.writeEndObject();
      json.close();
    } catch (RuntimeException e) {
      content.release();
      throw e;
    }
    return Responses.of(status, HttpHeaderValues.APPLICATION_JSON, content);
  }
}
