package dev.skerry.server.realtime;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The sockets that are present on one topic. The caller locks. */
final class Roster {
  private static final long LIFE_MILLIS = 15_000;

  record Member(String session, Bytes subject, JsonText state) {}

  final Bytes topic;
  @Nullable Future<?> renewal;
  private final Scopes.Name scope;
  private final SortedMap<String, Member> members = new TreeMap<>();
  private int bytes;

  Roster(Scopes.Name scope, Bytes topic) {
    this.scope = scope;
    this.topic = topic;
  }

  static JsonBuilder about(JsonBuilder out, String type, Scopes.Name scope, Bytes topic) {
    return out.put("type", type)
        .put("namespace", scope.namespace())
        .put("partition", scope.partition())
        .put("topic", topic);
  }

  boolean isEmpty() {
    return members.isEmpty();
  }

  void put(Member member) {
    int grown = bytes + bytesOf(member) - bytesOf(members.get(member.session));
    if (grown > Actions.MAX_RESULT_BYTES) {
      throw new Failure(Failure.Code.OVERLOADED, "a topic's roster may be 4 MiB");
    }
    bytes = grown;
    members.put(member.session, member);
  }

  void remove(String session) {
    bytes -= bytesOf(members.remove(session));
  }

  JsonText describe(long now) {
    var out =
        about(new JsonBuilder(bytes + 256).open('{'), "presence", scope, topic)
            .name("members")
            .open('[');
    members.values().forEach(member -> describe(out, member, now));
    return out.close(']').build();
  }

  private JsonBuilder describe(JsonBuilder out, Member member, long now) {
    return about(out.open('{'), "presence_update", scope, topic)
        .put("session_id", member.session)
        .put("subject", member.subject)
        .put("state", member.state)
        .put("expires_at_ms", now + LIFE_MILLIS)
        .close('}');
  }

  private int bytesOf(@Nullable Member member) {
    return member == null ? 0 : describe(new JsonBuilder(), member, 1L << 41).length() + 1;
  }
}
