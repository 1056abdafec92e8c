package dev.skerry.server.commands;

import dev.skerry.engine.Failure;
import dev.skerry.server.http.Door;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;

/** A door whose HTTP errors take the command protocol's form. */
public interface CommandErrorsDoor extends Door {
  @Override
  default FullHttpResponse refusal(Failure failure) {
    return CommandErrors.of(failure);
  }

  @Override
  default FullHttpResponse refusal(HttpResponseStatus status, String message) {
    return CommandErrors.of(status, message);
  }
}
