package dev.skerry.engine.common;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Encoder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Optional;

/**
 * A client's name for a write, which makes repeating it safe.
 *
 * @param digest stands for the write's content
 */
public record Request(Bytes id, Bytes digest) {
  record Outcome(Bytes digest, Bytes result) {}

  static final KeySpace<Bytes, Outcome> OUTCOMES =
      new KeySpace<>(
          7,
          KeySpace.Kind.METERED,
          Codec.ESCAPED,
          new Codec<>(
              (out, outcome) -> out.sized(outcome.digest).raw(outcome.result),
              in -> new Outcome(in.sized(), in.rest())));

  public static final Timer<Bytes> FORGET =
      new Timer<>(1, Codec.RAW, (txn, id) -> txn.delete(OUTCOMES, id));

  public static Request of(Bytes id, Bytes... content) {
    try {
      var sha = MessageDigest.getInstance("SHA-256");
      for (var part : content) {
        sha.update(new Encoder().unsigned(part.length()).toArray());
        sha.update(part.array(), part.offset(), part.length());
      }
      return new Request(id, Bytes.of(sha.digest()));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The result of this request if it has succeeded before. Throws if its id named another. */
  public Optional<Bytes> earlierResult(Rows rows) {
    var earlier = rows.get(OUTCOMES, id);
    if (earlier.isPresent() && !earlier.get().digest.equals(digest)) {
      throw new Failure(Failure.Code.CONFLICT, "this request id was used for a different write");
    }
    return earlier.map(Outcome::result);
  }

  public void remember(Txn txn, Bytes result, long retentionMillis) {
    txn.put(OUTCOMES, id, new Outcome(digest, result));
    txn.schedule(FORGET, id, txn.now() + retentionMillis);
  }
}
