package dev.skerry.client;

import static org.junit.jupiter.api.Assertions.assertFalse;

import org.junit.jupiter.api.Test;

class TokenSupplierTest extends ClientFixture {
  @Test
  void aTokenMayEndInTheNewlineOfItsFile() {
    try (var client = settings.token(() -> ServerProcess.TOKEN + "\n").build()) {
      client.tokens().capability(grantOf("ada", "room"));
      assertFalse(client.tokens().isRevoked("ada").run());
    }
  }

  @Test
  void aMalformedTokenIsNotQuoted() {
    try (var client = settings.token("secret\nsecret").build()) {
      var failure =
          assertFails("unauthorized", () -> client.tokens().capability(grantOf("ada", "room")));
      assertFalse(failure.toString().contains("secret"));
    }
  }
}
