package dev.skerry.server.webhooks;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Failure;
import dev.skerry.features.jobs.Endpoint;
import dev.skerry.features.jobs.Receivers;
import dev.skerry.features.json.JsonBuilder;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Judges addresses only: nothing here looks a name up or opens a connection. */
class AddressRulesTest {
  private static final String NAME = "hooks.example";
  private static final String PUBLIC =
      "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 64:ff9b::808:808";
  private static final String PRIVATE =
      "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 172.31.255.255 192.168.0.1 198.18.0.1 224.0.0.1"
          + " 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 fd00::1 fec0::1 ff02::1 2001::1"
          + " 2002:a00:1::1 64:ff9b::a00:1 64:ff9b:1::1";
  private static final String LINK_LOCAL = "169.254.0.7 fe80::7 ::ffff:169.254.0.7 64:ff9b::a9fe:7";

  private static List<String> each(String spaced) {
    return List.of(spaced.split(" ", -1));
  }

  private static Endpoint endpoint(String url) {
    return Endpoint.of(JsonBuilder.object().put("url", url).build());
  }

  private static String refusal(Receivers rules, boolean byAdmin, String host, InetAddress... found)
      throws UnknownHostException {
    try {
      assertArrayEquals(found, new CheckedResolver(_ -> found, rules, byAdmin).resolve(host));
      return "";
    } catch (Failure refused) {
      assertEquals(Failure.Code.FORBIDDEN, refused.code());
      return refused.getMessage();
    }
  }

  /** Each address meets the same verdict behind a name and as a literal. */
  private static void expect(boolean allowed, Receivers rules, boolean byAdmin, String addresses)
      throws UnknownHostException {
    for (var address : each(addresses)) {
      assertEquals(
          allowed,
          refusal(rules, byAdmin, NAME, InetAddress.ofLiteral(address)).isEmpty(),
          address);
      var literal =
          endpoint((address.contains(":") ? "http://[%s]" : "http://%s").formatted(address));
      if (allowed) {
        rules.admit(literal, byAdmin);
      } else {
        var refused = assertThrows(Failure.class, () -> rules.admit(literal, byAdmin), address);
        assertEquals(Failure.Code.FORBIDDEN, refused.code());
      }
    }
  }

  @Test
  void theAdminMayNameAnyAddressButALinkLocalOne() throws IOException {
    expect(true, Receivers.DEFAULT, true, PUBLIC + " " + PRIVATE);
    expect(false, Receivers.DEFAULT, true, LINK_LOCAL);
  }

  @Test
  void aServiceTokenMayNameOnlyPublicAddresses() throws IOException {
    expect(true, Receivers.DEFAULT, false, PUBLIC);
    expect(false, Receivers.DEFAULT, false, PRIVATE + " " + LINK_LOCAL + " 127.1 2130706433");
  }

  @Test
  void oneRefusedAddressRefusesTheName() throws IOException {
    var found = new InetAddress[] {InetAddress.ofLiteral("8.8.8.8"), InetAddress.ofLiteral("::1")};
    assertNotEquals("", refusal(Receivers.DEFAULT, false, NAME, found));
  }

  @Test
  void aMappedAddressFromAResolverIsJudgedAsIpv4() throws IOException {
    var bytes = HexFormat.of().parseHex("00000000000000000000ffffa9fe0007");
    var mapped = Inet6Address.getByAddress(NAME, bytes, -1);
    assertTrue(refusal(Receivers.DEFAULT, true, NAME, mapped).contains("link-local"));
  }

  @Test
  void anAllowedNetworkOpensItsAddressesButNoLinkLocalOne() throws IOException {
    var rules =
        new Receivers(each("10.1.0.0/17 192.168.0.9 fd00::/8 169.254.0.0/16 fe80::/10"), false);
    expect(true, rules, false, "10.1.0.0 10.1.127.255 192.168.0.9 fdff::1");
    expect(false, rules, false, "10.0.255.255 10.1.128.0 192.168.0.8 fc00::1 " + LINK_LOCAL);
  }

  @Test
  void anAllowedNameMatchesWholeLabels() throws IOException {
    var rules = new Receivers(each("My_Worker *.corp.example"), false);
    var inside = InetAddress.ofLiteral("10.0.0.1");
    for (var host : each("my_worker a.corp.example a.b.corp.example")) {
      assertEquals("", refusal(rules, false, host, inside));
    }
    for (var host : each("a.my_worker corp.example acorp.example a.corp.example.org")) {
      assertNotEquals("", refusal(rules, false, host, inside), host);
    }
  }

  @Test
  void aRuleThatCannotBeReadIsRefused() {
    for (var rule : each("* 10.0.0.0/33 10.0.0.0/ ::/129 a/8 http://a a:80 300.0.0.1")) {
      assertThrows(Failure.class, () -> new Receivers(List.of(rule), false), rule);
    }
  }

  @Test
  void aKeyThatHoldsTheAdminTokenGoesOnlyToLoopback() throws IOException {
    var rules = new Receivers(each("10.0.0.0/8"), true);
    expect(true, rules, true, "127.0.0.1 127.9.9.9 ::1");
    expect(false, rules, true, PUBLIC + " 10.0.0.1 64:ff9b::7f00:1");
    expect(false, rules, false, PUBLIC + " 10.0.0.1 127.0.0.1");
    assertTrue(
        refusal(rules, true, NAME, InetAddress.ofLiteral("8.8.8.8")).contains(SigningKey.VARIABLE));
  }

  @Test
  void aHostBecomesPlainAsciiOrIsRefused() {
    assertEquals(
        new Endpoint("https", "xn--bcher-kva.example", 8443, "/?q=%C3%A9%20"),
        endpoint("HTTPS://Bücher.example:8443?q=é #part"));
    for (var host : each("a／.example a＠b.example a：1 a..b [1::2::3] a:0 a:65536")) {
      var refused = assertThrows(Failure.class, () -> endpoint("http://" + host), host);
      assertEquals(Failure.Code.INVALID, refused.code());
    }
  }
}
