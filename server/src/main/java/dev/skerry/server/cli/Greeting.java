package dev.skerry.server.cli;

import dev.skerry.server.DataFolder;
import dev.skerry.server.Settings;
import dev.skerry.server.access.AdminToken;
import dev.skerry.server.ops.Version;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.regex.Pattern;

/** What a server prints once it is up: where it is, and a first request to paste into a shell. */
final class Greeting {
  private static final Pattern PLAIN_WORD = Pattern.compile("[\\w./:@+-]+");

  private Greeting() {}

  static String of(Settings settings, InetSocketAddress bound) {
    var host =
        bound.getAddress().isAnyLocalAddress()
            ? InetAddress.getLoopbackAddress()
            : bound.getAddress();
    var url =
        "http://" + NetUtil.toSocketAddressString(NetUtil.toAddressString(host), bound.getPort());
    var data = settings.data().toAbsolutePath().normalize();
    var tokenFile = DataFolder.adminTokenIn(data).toString();
    boolean inFile = settings.adminToken() == null;
    return """
    Skerry %s is listening on %s
    Data:        %s
    Admin token: %s

    Try it:
      curl -X PUT -H "Authorization: Bearer %s" --data 'hello' %s
    """
        .formatted(
            Version.CURRENT,
            NetUtil.toSocketAddressString(bound),
            data,
            inFile ? tokenFile : "from " + AdminToken.VARIABLE,
            inFile ? "$(cat " + shellWord(tokenFile) + ")" : "$" + AdminToken.VARIABLE,
            shellWord(url + "/v1/kv/greeting"));
  }

  private static String shellWord(String text) {
    return PLAIN_WORD.matcher(text).matches() ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
