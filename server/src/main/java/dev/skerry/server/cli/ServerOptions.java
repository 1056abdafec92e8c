package dev.skerry.server.cli;

import dev.skerry.engine.common.Scopes;
import dev.skerry.server.DataFolder;
import dev.skerry.server.access.AdminToken;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Option;

/** How the commands that talk to a running server find it. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ServerOptions {
  static final String TOKEN_NOTE =
      "The token is SKERRY_ADMIN_TOKEN, or else the one in the data folder.";

  @Option(
      names = "--url",
      defaultValue = "http://127.0.0.1:7432",
      description = "Default: http://127.0.0.1:7432")
  private URI url;

  @Option(
      names = "--scope",
      paramLabel = "NAME",
      defaultValue = "app/default",
      converter = Converters.ScopeName.class,
      description = "Default: app/default")
  private Scopes.Name scope;

  @Option(
      names = "--data",
      paramLabel = "DIR",
      defaultValue = "data",
      description = "Where admin-token is. Default: ./data")
  private Path data;

  URI url() throws IOException {
    if (url.getHost() == null
        || !List.of("http", "https").contains(String.valueOf(url.getScheme()))) {
      throw new IOException("--url must be like http://127.0.0.1:7432");
    }
    return url;
  }

  Scopes.Name scope() {
    return scope;
  }

  String token() throws IOException {
    var token = System.getenv(AdminToken.VARIABLE);
    var file = DataFolder.adminTokenIn(data);
    if (token == null && !Files.isReadable(file)) {
      throw new IOException(
          "set "
              + AdminToken.VARIABLE
              + ", or pass the server's --data; "
              + file
              + " cannot be read");
    }
    return (token == null ? Files.readString(file) : token).strip();
  }

  IOException unreachable(Exception cause) {
    return new IOException(
        "no server answers at " + url + "; start one with skerry serve, or pass --url", cause);
  }
}
