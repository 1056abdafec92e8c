package dev.skerry.features.jobs;

import java.math.BigInteger;
import java.net.InetAddress;
import java.util.List;
import java.util.stream.Stream;

/** The addresses that share their first bits with one. */
record Network(InetAddress base, int bits) {
  /** Takes {@code ADDRESS} or {@code ADDRESS/BITS}, and looks no name up. */
  static Network parse(String text) {
    var parts = text.split("/", 2);
    var base = InetAddress.ofLiteral(parts[0]);
    int all = base.getAddress().length * Byte.SIZE;
    int bits = parts.length == 1 ? all : Integer.parseInt(parts[1]);
    if (bits < 0 || bits > all) {
      throw new IllegalArgumentException("a prefix has 0 to " + all + " bits");
    }
    return new Network(base, bits);
  }

  static List<Network> list(String spaced) {
    return Stream.of(spaced.split(" ", -1)).map(Network::parse).toList();
  }

  boolean contains(InetAddress address) {
    var ours = base.getAddress();
    var theirs = address.getAddress();
    var differing = new BigInteger(1, ours).xor(new BigInteger(1, theirs));
    return ours.length == theirs.length && differing.bitLength() <= ours.length * Byte.SIZE - bits;
  }
}
