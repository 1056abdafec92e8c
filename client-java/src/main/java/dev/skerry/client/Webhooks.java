package dev.skerry.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** For the receiver of jobs that the server delivers over HTTP. */
public final class Webhooks {
  private static final Duration OLDEST = Duration.ofMinutes(5);
  private static final Duration NEWEST = Duration.ofSeconds(30);
  private static final Pattern MILLIS = Pattern.compile("[0-9]{1,15}");
  private static final String HMAC = "HmacSHA256";

  private Webhooks() {}

  /**
   * Whether the server signed this delivery, no more than 5 minutes ago or 30 s ahead.
   *
   * @param jobId the {@code Substrate-Job-Id} header, decoded as UTF-8
   * @param timestamp the {@code Substrate-Timestamp} header
   * @param signature the {@code Substrate-Signature} header
   * @param body the bytes as they came
   */
  public static boolean verifyJobSignature(
      String signingKey,
      @Nullable String jobId,
      @Nullable String timestamp,
      @Nullable String signature,
      byte[] body) {
    return verifyJobSignature(signingKey, jobId, timestamp, signature, body, Instant.now());
  }

  /** The same, as of {@code now}. */
  public static boolean verifyJobSignature(
      String signingKey,
      @Nullable String jobId,
      @Nullable String timestamp,
      @Nullable String signature,
      byte[] body,
      Instant now) {
    if (jobId == null
        || signature == null
        || timestamp == null
        || !MILLIS.matcher(timestamp).matches()) {
      return false;
    }
    var signedAt = Instant.ofEpochMilli(Long.parseLong(timestamp));
    if (signedAt.isBefore(now.minus(OLDEST)) || signedAt.isAfter(now.plus(NEWEST))) {
      return false;
    }
    try {
      var mac = Mac.getInstance(HMAC);
      mac.init(new SecretKeySpec(signingKey.getBytes(UTF_8), HMAC));
      mac.update((timestamp + "." + jobId + ".").getBytes(UTF_8));
      return MessageDigest.isEqual(
          Base64.getUrlEncoder().withoutPadding().encode(mac.doFinal(body)),
          signature.getBytes(UTF_8));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
