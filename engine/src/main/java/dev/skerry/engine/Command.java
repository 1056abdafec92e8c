package dev.skerry.engine;

import java.util.function.Consumer;

/** A change to one scope, run alone on the shard's writer thread. */
@FunctionalInterface
public interface Command<R> {
  /** Throws {@link Failure} to refuse, which leaves nothing behind. */
  R run(Txn txn);

  /** For a small command that must run even on a full disk. */
  static <R> Command<R> essential(Command<R> command) {
    return new Command<>() {
      @Override
      public R run(Txn txn) {
        return command.run(txn);
      }

      @Override
      public boolean grows() {
        return false;
      }
    };
  }

  /** This command, behind a check that may refuse it. */
  default Command<R> after(Consumer<Rows> check) {
    var command = this;
    return new Command<>() {
      @Override
      public R run(Txn txn) {
        check.accept(txn);
        return command.run(txn);
      }

      @Override
      public boolean grows() {
        return command.grows();
      }

      @Override
      public long heldBytes() {
        return command.heldBytes();
      }
    };
  }

  /** False for a command that only removes data, and so may still run on a full disk. */
  default boolean grows() {
    return true;
  }

  /** The memory that the command and its effects hold until it settles. */
  default long heldBytes() {
    return 0;
  }
}
