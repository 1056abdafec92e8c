package dev.skerry.server.paths;

import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.documents.Documents;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.http.MemoryBudget;
import dev.skerry.server.http.WebSocket;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Streams the answer to {@code all} in parts, so that its size is not limited by memory. */
final class TableListing {
  private static final Logger LOG = LoggerFactory.getLogger(TableListing.class);
  private static final int PART_BYTES = 512 << 10;

  private final PathDoor door;
  private final WebSocket socket;
  private final JsonText id;
  private final PathCall.All call;
  private final CompletableFuture<Void> done = new CompletableFuture<>();
  private Bytes nextId;
  private int listed;
  private boolean finished;

  TableListing(PathDoor door, WebSocket socket, JsonText id, PathCall.All call) {
    this.door = door;
    this.socket = socket;
    this.id = id;
    this.call = call;
    nextId = call.first().id();
  }

  /** Fails only if nothing has been sent, so that an error can still be the answer. */
  CompletableFuture<Void> start() {
    sendPart(true);
    return done;
  }

  private void sendPart(boolean first) {
    var _ =
        door.shard
            .reads()
            .scan(door.scope, rows -> readPart(rows, first))
            .whenCompleteAsync(
                (part, cause) -> {
                  if (cause != null && first) {
                    done.completeExceptionally(cause);
                  } else if (cause != null) {
                    socket.abort();
                    done.complete(null);
                  } else {
                    socket
                        .send(part, first, finished)
                        .addListener(
                            sent -> {
                              if (finished || !sent.isSuccess()) {
                                done.complete(null);
                              } else {
                                sendPart(false);
                              }
                            });
                  }
                },
                socket.loop());
  }

  private Bytes readPart(Rows rows, boolean first) {
    var opening = first ? Answers.upToData(id).concat(Bytes.utf8("[")) : Bytes.EMPTY;
    int listedBefore = listed;
    var part = new JsonBuilder();
    finished = true;
    Documents.scan(
        rows,
        new Documents.Address(call.first().collection(), nextId),
        document -> {
          if (listed == call.limit()) {
            if (!call.paged() && door.mayLogTruncation(call.first().collection())) {
              LOG.warn(
                  "all on the table {} was truncated; page it with after and limit",
                  call.first().collection());
            }
            return false;
          }
          if (part.length() >= PART_BYTES) {
            nextId = document.id();
            finished = false;
            return false;
          }
          listed++;
          part.open('{').put("id", document.id()).put("value", document.value()).close('}');
          return true;
        });
    var comma = listedBefore > 0 && listed > listedBefore ? Bytes.utf8(",") : Bytes.EMPTY;
    var text =
        opening.concat(
            comma,
            part.written(),
            finished ? Bytes.utf8("]").concat(Answers.AFTER_DATA) : Bytes.EMPTY);
    if (!socket.reserve(text.length())) {
      throw MemoryBudget.exhausted();
    }
    return text;
  }
}
