package dev.skerry.server.http;

import static java.util.Objects.requireNonNull;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Listens on the port, and keeps the set of its connections. */
public final class HttpServer implements AutoCloseable {
  private static final long SHED_EVERY_MILLIS = 500;

  private final Router router;
  private final EventLoopGroup loops;
  private final Channel listener;
  private final Map<Channel, Connection> connections = new ConcurrentHashMap<>();
  private final Map<Executor, LoopScheduling> scheduling = new HashMap<>();
  private volatile boolean stopping;

  /** The last door also takes the paths that no door serves. */
  public HttpServer(
      InetSocketAddress address, List<Door> doors, HttpLimits limits, RequestMeters meters)
      throws IOException {
    router = new Router(doors, limits, new MemoryBudget(limits.memoryBytes()), meters);
    var transport = Transport.best();
    loops =
        new MultiThreadIoEventLoopGroup(
            Runtime.getRuntime().availableProcessors(),
            new DefaultThreadFactory("skerry-io", true),
            transport.handlers());
    for (var loop : loops) {
      var policy = new LoopScheduling();
      scheduling.put(loop, policy);
      var _ =
          loop.scheduleWithFixedDelay(
              policy, 0, LoopScheduling.CHECK_EVERY_MILLIS, TimeUnit.MILLISECONDS);
    }
    var bound =
        new ServerBootstrap()
            .group(loops)
            .channel(transport.listener())
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    accept(channel);
                  }
                })
            .bind(address)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      stopLoops();
      throw new IOException(
          "cannot listen on %s:%d: %s"
              .formatted(address.getHostString(), address.getPort(), bound.cause().getMessage()),
          bound.cause());
    }
    listener = bound.channel();
    var _ =
        loops.scheduleWithFixedDelay(
            this::shed, SHED_EVERY_MILLIS, SHED_EVERY_MILLIS, TimeUnit.MILLISECONDS);
  }

  public InetSocketAddress address() {
    return (InetSocketAddress) listener.localAddress();
  }

  public int connectionCount() {
    return connections.size();
  }

  public long heldBytes() {
    return router.memory().usedBytes();
  }

  private void accept(Channel channel) {
    Transport.tune(channel);
    var connection =
        new Connection(channel, router, requireNonNull(scheduling.get(channel.eventLoop())));
    channel.pipeline().addLast(new HttpResponseEncoder(), connection);
    connections.put(channel, connection);
    channel.closeFuture().addListener(_ -> connections.remove(channel));
    if (stopping) {
      connection.stop();
    } else if (connections.size() > router.limits().connections()) {
      connection.turnAway();
    }
  }

  private void shed() {
    if (router.memory().isTight()) {
      connections
          .values()
          .forEach(connection -> connection.loop().execute(connection::shedIfStalled));
    }
  }

  /** Takes no more requests, and waits for the answers to those in hand to leave. */
  public void drain(Duration patience) {
    stopping = true;
    listener.close().awaitUninterruptibly();
    connections.values().forEach(connection -> connection.loop().execute(connection::stop));
    long deadline = System.nanoTime() + patience.toNanos();
    for (var channel : connections.keySet()) {
      channel
          .closeFuture()
          .awaitUninterruptibly(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    }
  }

  @Override
  public void close() {
    stopLoops();
  }

  private void stopLoops() {
    loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
  }
}
