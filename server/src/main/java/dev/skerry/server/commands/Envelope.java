package dev.skerry.server.commands;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Request;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.access.Claims;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.ValueOrder;
import org.jspecify.annotations.Nullable;

/** A command as it was sent. An empty request id is none. */
record Envelope(Scopes.Name scope, String action, Payload payload, Bytes requestId) {
  static Envelope of(Payload fields) {
    var scope = Claims.scopeOf(fields);
    boolean named = fields.has("request_id") && !fields.string("request_id").isEmpty();
    return new Envelope(
        scope,
        fields.name("action").toString(),
        fields.object("payload").in(scope),
        named ? fields.name("request_id") : Bytes.EMPTY);
  }

  @Nullable Request request() {
    return requestId.isEmpty()
        ? null
        : Request.of(requestId, Bytes.utf8(action), ValueOrder.normalised(payload.asText()));
  }
}
