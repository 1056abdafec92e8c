package dev.skerry.engine.shard;

import dev.skerry.engine.Failure;
import dev.skerry.engine.store.Batch;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A sealed batch and the replies that wait for it. Commands that changed nothing fly with no batch,
 * and wait for a read barrier and for the flights before them.
 */
record Flight(@Nullable Batch batch, List<Submission<?>> waiting, CompletableFuture<Void> landing) {
  void commit() {
    waiting.forEach(Submission::commit);
  }

  void lose(Failure fate) {
    waiting.forEach(submission -> submission.lose(fate));
  }
}
