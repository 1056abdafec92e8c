package dev.skerry.server.kv;

import dev.skerry.engine.Failure;
import dev.skerry.engine.WriteId;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.shard.Submission;
import dev.skerry.features.kv.Written;
import dev.skerry.server.http.Exchange;
import dev.skerry.server.http.Json;
import dev.skerry.server.http.Responses;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Optional;
import java.util.function.Consumer;

/** Answers a submitted write when it settles, when it is taken, or when time is up. */
record WriteAnswer(Exchange exchange, Preferences preferences, Submission<Written> submission) {
  void await() {
    exchange.limitTo(preferences.patience(), this::giveUp);
    if (preferences.async()) {
      // Only a refusal waits for the commit, since it may reveal what the write saw.
      whenTaken(
          written -> {
            if (written.isPresent()) {
              exchange.respond(accepted(written.get().id()));
            } else {
              whenSettled();
            }
          });
    } else {
      whenSettled();
    }
  }

  private void whenTaken(Consumer<Optional<Written>> action) {
    var _ = submission.taken().thenAcceptAsync(action, exchange.loop());
  }

  private void whenSettled() {
    var _ =
        submission
            .settled()
            .whenCompleteAsync(
                (written, cause) ->
                    exchange.respond(
                        preferences.echoWait(
                            cause == null ? saved(written) : failed(Failure.from(cause)))),
                exchange.loop());
  }

  private void giveUp() {
    var notTaken =
        new Failure(Failure.Code.OVERLOADED, "the writer is busy and nothing was written; retry");
    if (!submission.withdraw(notTaken)) {
      var unknown =
          new Failure(
              Failure.Code.OUTCOME_UNKNOWN, "the write is not confirmed yet; check its status");
      whenTaken(
          written ->
              exchange.respond(
                  preferences.echoWait(failed(written.isPresent() ? unknown : notTaken))));
    }
  }

  private FullHttpResponse saved(Written written) {
    var response =
        Responses.json(
            Bytes.utf8(
                "{\"write_id\":\""
                    + written.id()
                    + "\",\"revision\":\""
                    + written.revision()
                    + "\"}"));
    return exchange.method().equals(HttpMethod.PUT)
        ? EntityTags.tag(response, written.version())
        : response;
  }

  private static FullHttpResponse accepted(WriteId id) {
    var response =
        Json.small(
            HttpResponseStatus.ACCEPTED,
            json -> json.writeStringProperty("write_id", id.toString()));
    return Responses.with(KvErrors.locate(response, id), Preferences.APPLIED, "respond-async");
  }

  private FullHttpResponse failed(Failure failure) {
    return KvErrors.of(failure, submission.taken().join().map(Written::id).orElse(null));
  }
}
