package dev.skerry.engine.codec;

import java.util.function.BiConsumer;
import java.util.function.Function;

/** How a type is stored. The codec of a key must use only the order-preserving encodings. */
public record Codec<T>(BiConsumer<Encoder, T> writer, Function<Decoder, T> reader) {
  /** A non-negative number, in order. */
  public static final Codec<Long> NUMBER = new Codec<>(Encoder::unsigned, Decoder::unsigned);

  /** Any bytes, in order, as one element of a tuple. */
  public static final Codec<Bytes> ESCAPED = new Codec<>(Encoder::escaped, Decoder::escaped);

  /** Any bytes, as the whole of a value. */
  public static final Codec<Bytes> RAW = new Codec<>(Encoder::raw, Decoder::rest);

  /** The key of a space that holds one row per scope. */
  public static final Codec<Only> ONLY = new Codec<>((_, _) -> {}, _ -> Only.ROW);

  /** The type of {@link #ONLY}. */
  public enum Only {
    ROW
  }

  public void write(Encoder out, T value) {
    writer.accept(out, value);
  }

  public T read(Decoder in) {
    return reader.apply(in);
  }

  public byte[] encode(T value) {
    var out = new Encoder();
    write(out, value);
    return out.toArray();
  }

  public T decode(byte[] encoded) {
    return read(new Decoder(Bytes.of(encoded)));
  }
}
