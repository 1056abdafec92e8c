package dev.skerry.features.access;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Notice;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.TimeSource;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Grants;
import dev.skerry.features.commands.Guard;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.documents.Selection;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.stream.Collectors;

/** What a token says of its holder. The filter is forced on a capability's live queries. */
public record Claims(Bytes id, Scopes.Name scope, Grants grants, long expiresAt, JsonText filter) {
  /** By the scope's name, so that dropping a scope brings no token back to life. */
  static final KeySpace<Bytes, Codec.Only> REVOKED =
      new KeySpace<>(22, KeySpace.Kind.SHARED, Codec.RAW, Codec.ONLY);

  private static Bytes revocation(Scopes.Name scope, Bytes id) {
    return Bytes.of(Scopes.NAME.encode(scope)).concat(id);
  }

  public static Claims of(TokenKind kind, Payload claims) {
    claims.only(
        "id", "namespace", "partition", "resources", "permissions", "expires_at_ms", "filter");
    if (kind == TokenKind.SERVICE && claims.hasValue("filter")) {
      throw Payload.invalid("a service token takes no filter");
    }
    var filter = claims.hasValue("filter") ? claims.any("filter") : JsonText.EMPTY_OBJECT;
    Selection.checkFilter(filter);
    var resources =
        claims.list("resources", 1, 100).stream()
            .map(
                entry ->
                    Payload.sized(
                            "a resource", Payload.string("a resource", entry), kind.resourceBytes)
                        .toString())
            .toList();
    var permissions =
        claims.list("permissions", kind == TokenKind.SERVICE ? 1 : 0, 100).stream()
            .map(kind::permission)
            .collect(Collectors.toSet());
    return new Claims(
        claims.text("id", 256),
        scopeOf(claims),
        new Grants(permissions, resources),
        claims.number("expires_at_ms"),
        filter);
  }

  public static Scopes.Name scopeOf(Payload fields) {
    return new Scopes.Name(
        fields.name("namespace").toString(), fields.name("partition").toString());
  }

  public void checkNotExpired(TimeSource time) {
    if (expiresAt <= time.wallMillis()) {
      throw new Failure(Failure.Code.UNAUTHORIZED, "the token has expired");
    }
  }

  /** What revoking this token announces. */
  public Notice revoked() {
    return noticeOf(revocation(scope, id));
  }

  private static Notice noticeOf(Bytes revocation) {
    return new Notice(REVOKED.id(), Scope.SHARD, revocation);
  }

  public void checkNotRevoked(Rows rows) {
    if (rows.get(REVOKED, revocation(scope, id)).isPresent()) {
      throw new Failure(Failure.Code.UNAUTHORIZED, "the token has been revoked");
    }
  }

  public static void register(Actions actions) {
    actions.drain(
        "auth.revoke",
        Guard.ADMIN,
        payload -> {
          var id = revocation(payload.scope(), payload.text("id", 256));
          return txn -> {
            txn.put(REVOKED, id, Codec.Only.ROW);
            txn.announce(noticeOf(id));
            return JsonBuilder.object().put("revoked", true).build();
          };
        });
    actions.lookUp(
        "auth.is_revoked",
        Guard.ADMIN,
        payload -> {
          var id = revocation(payload.scope(), payload.text("id", 256));
          return rows -> JsonText.of(rows.get(REVOKED, id).isPresent());
        });
  }
}
