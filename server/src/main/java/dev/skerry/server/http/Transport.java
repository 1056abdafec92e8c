package dev.skerry.server.http;

import io.netty.channel.Channel;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.internal.PlatformDependent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** How sockets are driven. */
public record Transport(IoHandlerFactory handlers, Class<? extends ServerChannel> listener) {
  private static final long UNSENT_BYTES = 128 << 10;

  /** Puts Netty's library for this machine, if it has one, where no start need unpack it. */
  public static void unpackLibrary(Path folder) throws IOException {
    var name = "libnetty_transport_native_epoll_" + PlatformDependent.normalizedArch() + ".so";
    try (var packed = Epoll.class.getResourceAsStream("/META-INF/native/" + name)) {
      if (packed != null) {
        Files.copy(packed, folder.resolve(name));
      }
    }
  }

  /** The kernel would otherwise take megabytes at a time, and a slow reader would seem stalled. */
  static void tune(Channel channel) {
    if (channel instanceof EpollSocketChannel epoll) {
      epoll.config().setTcpNotSentLowAt(UNSENT_BYTES);
    }
  }

  /**
   * Not io_uring: with Netty 4.2.21 it corrupted the native heap in HostileClientTest, and it was
   * no faster for writes.
   */
  static Transport best() {
    if (Epoll.isAvailable()) {
      return new Transport(EpollIoHandler.newFactory(), EpollServerSocketChannel.class);
    }
    return new Transport(NioIoHandler.newFactory(), NioServerSocketChannel.class);
  }
}
