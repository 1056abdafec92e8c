package dev.skerry.server.kv;

import dev.skerry.features.kv.Condition;
import dev.skerry.features.kv.Versions;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.util.ArrayList;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A key's version as an {@code ETag}, and the conditions that name one. */
final class EntityTags {
  private static final Pattern TAG = Pattern.compile("\\G[\\s,]*+(W/)?\"([^\"]*+)\"[\\s,]*+");

  private static final Pattern VERSION = Pattern.compile("[1-9]\\d{0,17}");
  private static final int MAX_LIST_BYTES = 8 << 10;

  private EntityTags() {}

  static FullHttpResponse tag(FullHttpResponse response, long version) {
    response.headers().add(HttpHeaderNames.ETAG, "\"" + version + "\"");
    return response;
  }

  static Condition condition(HttpHeaders headers) {
    return new Condition(
        versions(headers, HttpHeaderNames.IF_MATCH, false),
        versions(headers, HttpHeaderNames.IF_NONE_MATCH, true));
  }

  /** A header that cannot be read is refused, so that a mistyped guard never means no guard. */
  private static @Nullable Versions versions(
      HttpHeaders headers, AsciiString name, boolean weakTagsCount) {
    if (!headers.contains(name)) {
      return null;
    }
    var list = String.join(",", headers.getAll(name));
    if (list.equals("*")) {
      return Versions.ANY;
    }
    if (list.length() > MAX_LIST_BYTES) {
      throw KvErrors.malformed(name + " may be " + MAX_LIST_BYTES + " bytes");
    }
    var versions = new ArrayList<Long>();
    var tag = TAG.matcher(list);
    do {
      if (!tag.find()) {
        throw KvErrors.malformed(name + " must be * or an ETag with its quotes, such as \"42\"");
      }
      if ((weakTagsCount || tag.group(1) == null) && VERSION.matcher(tag.group(2)).matches()) {
        versions.add(Long.parseLong(tag.group(2)));
      }
    } while (tag.end() < list.length());
    return new Versions(false, versions);
  }
}
