package dev.skerry.client;

import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Mints and revokes the credentials of the client's scope. For the admin. */
public final class Tokens {
  private final Actions actions;
  private final Endpoint endpoint;
  private final ObjectNode scope;
  private final Supplier<String> adminToken;

  Tokens(Actions actions, Endpoint endpoint, ObjectNode scope, Supplier<String> adminToken) {
    this.actions = actions;
    this.endpoint = endpoint;
    this.scope = scope;
    this.adminToken = adminToken;
  }

  /** A token for live queries and channels. This blocks. */
  public Token capability(Grant grant) {
    return mint("/v1/capabilities", grant);
  }

  /** A token for commands. This blocks. */
  public Token service(Grant grant) {
    return mint("/v1/service-tokens", grant);
  }

  /** Ends every token of this holder for good, those minted later too. */
  public Operation<Boolean> revoke(String holder) {
    return actions.of("auth.revoke", "id", holder).map(Actions.flag("revoked"));
  }

  public Operation<Boolean> isRevoked(String holder) {
    return actions.of("auth.is_revoked", "id", holder).map(JsonNode::asBoolean);
  }

  private Token mint(String path, Grant grant) {
    return Json.as(Token.class)
        .apply(endpoint.post(path, grant.claimsFromNow().setAll(scope), adminToken));
  }
}
