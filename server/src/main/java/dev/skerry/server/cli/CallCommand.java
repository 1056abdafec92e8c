package dev.skerry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonReader;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.DataFolder;
import dev.skerry.server.access.AdminToken;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code skerry call}. */
@Command(
    name = "call",
    description = "Run a command on a running server, and print its result.",
    sortOptions = false,
    footer = {"", "The token is SKERRY_ADMIN_TOKEN, or else the one in the data folder."})
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class CallCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "ACTION", description = "Such as document.get")
  private String action;

  @Parameters(
      index = "1",
      paramLabel = "JSON",
      defaultValue = "{}",
      description = "The payload; - reads it from standard input. Default: {}")
  private String payload;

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
      names = "--request-id",
      paramLabel = "ID",
      defaultValue = "",
      description = "Makes a write safe to repeat.")
  private String requestId;

  @Option(
      names = "--data",
      paramLabel = "DIR",
      defaultValue = "data",
      description = "Where admin-token is. Default: ./data")
  private Path data;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (url.getHost() == null
        || !List.of("http", "https").contains(String.valueOf(url.getScheme()))) {
      throw new IOException("--url must be like http://127.0.0.1:7432");
    }
    var envelope =
        JsonBuilder.object()
            .put("namespace", scope.namespace())
            .put("partition", scope.partition())
            .put("action", action)
            .put("request_id", requestId)
            .put(
                "payload",
                JsonReader.readObject(
                    payload.equals("-") ? System.in.readAllBytes() : payload.getBytes(UTF_8)));
    var request =
        HttpRequest.newBuilder(url.resolve("/v1/command"))
            .header("Authorization", "Bearer " + token())
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofByteArray(envelope.build().bytes().toArray()));
    try (var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
      return print(client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray()));
    } catch (ConnectException e) {
      throw new IOException(
          "no server answers at " + url + "; start one with skerry serve, or pass --url", e);
    }
  }

  private String token() throws IOException {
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

  private static int print(HttpResponse<byte[]> response) throws IOException {
    var body = response.body();
    if (response.statusCode() != 200) {
      throw new IOException(response.statusCode() + " " + new String(body, UTF_8));
    }
    // Copied as it came, so that no digit and no member's place changes.
    var answer = new JsonText(Bytes.of(body)).entries();
    answer.next();
    System.out.write(answer.value().bytes().concat(Bytes.utf8("\n")).toArray());
    System.out.flush();
    return 0;
  }
}
