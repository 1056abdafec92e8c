package dev.skerry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonReader;
import dev.skerry.features.json.JsonText;
import java.io.IOException;
import java.net.ConnectException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code skerry call}. */
@Command(
    name = "call",
    description = "Run a command on a running server, and print its result.",
    sortOptions = false,
    footer = {"", ServerOptions.TOKEN_NOTE})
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

  @Mixin private ServerOptions server;

  @Option(
      names = "--request-id",
      paramLabel = "ID",
      defaultValue = "",
      description = "Makes a write safe to repeat.")
  private String requestId;

  @Override
  public Integer call() throws IOException, InterruptedException {
    var url = server.url();
    var scope = server.scope();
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
            .header("Authorization", "Bearer " + server.token())
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofByteArray(envelope.build().bytes().toArray()));
    try (var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
      return print(client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray()));
    } catch (ConnectException e) {
      throw server.unreachable(e);
    }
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
