package dev.skerry.server.http;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.ScheduledFuture;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A connection's one deadline. Moving it later, as each request does, schedules nothing. */
final class Alarm {
  private final EventLoop loop;
  private @Nullable Runnable action;
  private long dueNanos;
  private @Nullable ScheduledFuture<?> wakeUp;
  private long wakeUpNanos;

  Alarm(EventLoop loop) {
    this.loop = loop;
  }

  void set(Duration delay, Runnable onExpiry) {
    action = onExpiry;
    dueNanos = System.nanoTime() + delay.toNanos();
    if (wakeUp == null || dueNanos - wakeUpNanos < 0) {
      schedule();
    }
  }

  void clear() {
    action = null;
  }

  void ringNow() {
    var due = action;
    action = null;
    if (due != null) {
      due.run();
    }
  }

  void dispose() {
    clear();
    unschedule();
  }

  private void schedule() {
    unschedule();
    wakeUpNanos = dueNanos;
    wakeUp = loop.schedule(this::wake, dueNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
  }

  private void unschedule() {
    if (wakeUp != null) {
      wakeUp.cancel(false);
      wakeUp = null;
    }
  }

  private void wake() {
    wakeUp = null;
    if (dueNanos - System.nanoTime() <= 0) {
      ringNow();
    } else if (action != null) {
      schedule();
    }
  }
}
