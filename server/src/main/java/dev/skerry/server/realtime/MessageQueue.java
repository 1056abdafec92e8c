package dev.skerry.server.realtime;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.http.Frames;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The messages that wait for one socket, oldest first. The caller locks. */
final class MessageQueue {
  private static final Bytes GAP = Bytes.utf8("\"type\":\"gap\",\"ephemeral\":true,\"dropped\":");

  /** Entries are counted towards the backlog so many at a time, to spare its one counter. */
  private static final int COUNTED_TOGETHER = 256;

  private static final int ENTRY_BYTES = 32;

  private record Entry(Feed feed, Backlog.Message message) {
    int length() {
      return feed.head.length() + message.tail.length() + Frames.HEADER_BYTES;
    }
  }

  private final Backlog backlog;
  private ArrayDeque<Entry> entries = new ArrayDeque<>(0);
  private final Set<Feed> withGaps = new LinkedHashSet<>(0);
  private int countedEntries;

  /** The message that has been sent in part, and how much of its tail. */
  private @Nullable Entry begun;

  private int sentBytes;
  private long bytes;
  private long reliableBytes;

  MessageQueue(Backlog backlog) {
    this.backlog = backlog;
  }

  boolean isEmpty() {
    return entries.isEmpty() && begun == null && withGaps.isEmpty();
  }

  long bytes() {
    return bytes;
  }

  long reliableBytes() {
    return reliableBytes;
  }

  long unbegunReliableBytes() {
    return reliableBytes - (begun == null || begun.message.ephemeral ? 0 : begun.length());
  }

  void add(Feed feed, Backlog.Message message) {
    message.retain();
    entries.add(counted(new Entry(feed, message), 1));
    recount();
  }

  /** Drops the oldest channel messages until no more than so many bytes wait, or none is left. */
  void dropEphemeral(long keptBytes) {
    var kept = new ArrayDeque<Entry>(0);
    for (var entry : entries) {
      if (bytes > keptBytes && entry.message.ephemeral) {
        entry.feed.dropped++;
        withGaps.add(entry.feed);
        release(entry);
      } else {
        kept.add(entry);
      }
    }
    entries = kept;
    recount();
  }

  /** Drops all but the rest of a message that has been begun. */
  void clear() {
    entries.forEach(this::release);
    entries.clear();
    withGaps.clear();
    recount();
  }

  void abandon() {
    clear();
    if (begun != null) {
      release(begun);
      begun = null;
    }
  }

  /** Moves as much as fits. A message is split only if it does not fit by itself. */
  void moveTo(Frames frames) {
    for (boolean first = true; ; first = false) {
      if (begun == null) {
        announceGaps();
        var next = entries.peek();
        if (next == null || (!first && next.length() - Frames.HEADER_BYTES > frames.room())) {
          break;
        }
        begun = entries.remove();
      }
      var head = sentBytes == 0 ? begun.feed.head : Bytes.EMPTY;
      var tail = begun.message.tail;
      int until = Math.min(tail.length(), sentBytes + frames.room() - head.length());
      frames.add(head, tail.slice(sentBytes, until), sentBytes == 0, until == tail.length());
      sentBytes = until % tail.length();
      if (sentBytes != 0) {
        break;
      }
      release(begun);
      begun = null;
    }
    recount();
  }

  private void announceGaps() {
    if (withGaps.isEmpty()) {
      return;
    }
    for (var feed : withGaps) {
      var text = Bytes.utf8("{").concat(GAP, Bytes.utf8(feed.dropped + "}"));
      entries.addFirst(counted(new Entry(feed, backlog.reliable(new JsonText(text))), 1));
      feed.dropped = 0;
    }
    withGaps.clear();
  }

  private void release(Entry entry) {
    counted(entry, -1).message.close();
  }

  private Entry counted(Entry entry, int sign) {
    bytes += (long) sign * entry.length();
    reliableBytes += entry.message.ephemeral ? 0 : (long) sign * entry.length();
    return entry;
  }

  private void recount() {
    int count = entries.size() / COUNTED_TOGETHER * COUNTED_TOGETHER;
    if (count != countedEntries) {
      backlog.count((long) (count - countedEntries) * ENTRY_BYTES);
      countedEntries = count;
      if (count == 0) {
        entries = new ArrayDeque<>(entries); // A deque never shrinks.
      }
    }
  }
}
