package dev.skerry.server.kv;

import dev.skerry.server.http.Responses;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Pattern;

/** What a write's {@code Prefer} headers ask for. An item that is not understood is skipped. */
record Preferences(boolean async, Duration patience) {
  static final AsciiString APPLIED = AsciiString.cached("preference-applied");

  private static final AsciiString PREFER = AsciiString.cached("prefer");
  private static final int MAX_ITEMS = 256;
  private static final Preferences NONE = new Preferences(false, Duration.ofSeconds(10));
  private static final Pattern WAIT = Pattern.compile("wait\\s*=\\s*(\"?)(\\d{1,9})\\1");

  static Preferences of(HttpHeaders headers) {
    if (!headers.contains(PREFER)) {
      return NONE;
    }
    var patience = NONE.patience;
    for (var item : String.join(",", headers.getAll(PREFER)).split(",", MAX_ITEMS)) {
      var preference = item.split(";", 2)[0].strip().toLowerCase(Locale.ROOT);
      if (preference.split("=", 2)[0].strip().equals("respond-async")) {
        return new Preferences(true, NONE.patience);
      }
      var wait = WAIT.matcher(preference);
      long seconds = wait.matches() ? Long.parseLong(wait.group(2)) : 0;
      if (seconds > 0 && seconds < patience.toSeconds()) {
        patience = Duration.ofSeconds(seconds);
      }
    }
    return new Preferences(false, patience);
  }

  FullHttpResponse echoWait(FullHttpResponse response) {
    return patience.equals(NONE.patience)
        ? response
        : Responses.with(response, APPLIED, "wait=" + patience.toSeconds());
  }
}
