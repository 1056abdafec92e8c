package dev.skerry.engine;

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

  /** False for a command that only removes data, and so may still run on a full disk. */
  default boolean grows() {
    return true;
  }

  /** The memory that the command and its effects hold until it settles. */
  default long heldBytes() {
    return 0;
  }
}
