package dev.skerry.engine;

import dev.skerry.engine.codec.Codec;
import java.util.function.BiConsumer;

/**
 * A kind of entry in the due-time index. Its id is stored, so it is never reused.
 *
 * <p>The action runs as a command of its own. It may run late, or after the subject has moved on,
 * so it checks that there is still something to do.
 *
 * @param grows whether the action adds data, and so is put off while the disk is full
 */
public record Timer<S>(int id, Codec<S> subjects, BiConsumer<Txn, S> action, boolean grows) {
  public Timer(int id, Codec<S> subjects, BiConsumer<Txn, S> action) {
    this(id, subjects, action, false);
  }
}
