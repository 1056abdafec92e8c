package dev.skerry.server.realtime;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.json.JsonBuilder;
import java.util.List;
import org.junit.jupiter.api.Test;

class MessageQueueTest {
  private final Backlog backlog = new Backlog();

  @Test
  void sharedMessageCountsOnceAndUntilItsLastHolderLetsGo() {
    var queues = List.of(new MessageQueue(backlog), new MessageQueue(backlog));
    int cost;
    try (var message = backlog.reliable(JsonBuilder.object().put("type", "pong").build())) {
      cost = message.cost();
      queues.forEach(queue -> queue.add(new Feed(null, null), message));
    }
    assertEquals(cost, backlog.bytes());
    queues.getFirst().abandon();
    assertEquals(cost, backlog.bytes());
    queues.getLast().abandon();
    assertEquals(0, backlog.bytes());
  }

  @Test
  void sheddingCountsEachChannelMessageAndKeepsAllOthers() {
    var queue = new MessageQueue(backlog);
    var channel = new Feed(null, Bytes.utf8("room"));
    var query = new Feed(null, null);
    for (int n = 0; n < 1000; n++) {
      var text = JsonBuilder.object().put("n", n).build();
      try (var message = n % 4 == 0 ? backlog.reliable(text) : backlog.ephemeral(text)) {
        queue.add(message.ephemeral ? channel : query, message);
      }
    }
    long reliable = queue.reliableBytes();
    queue.dropEphemeral(0);
    assertEquals(750, channel.dropped);
    assertEquals(0, query.dropped);
    assertEquals(reliable, queue.bytes());
    queue.abandon();
    assertEquals(0, backlog.bytes());
  }
}
