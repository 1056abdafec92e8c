package dev.skerry.engine;

/** Writer thread only. Sees its own writes, which are discarded if the command throws. */
public interface Txn extends Rows {
  <K, V> void put(KeySpace<K, V> space, K key, V value);

  <K, V> void delete(KeySpace<K, V> space, K key);

  /** Adds to the scope's logical bytes, for rows that the engine does not meter. */
  void charge(long bytes);

  /** By how much this command has changed the scope's logical bytes so far. */
  long charged();

  /**
   * Frees the space of rows that a floor or a generation has made unreachable for good. They may
   * stay visible for a while, so this is no way to delete.
   */
  <K, V> void reclaim(KeySpace<K, V> space, Range<K> range);

  /** Has the timer fire for the subject at that time, in this scope. */
  <S> void schedule(Timer<S> timer, S subject, long dueAt);

  <S> void cancel(Timer<S> timer, S subject, long dueAt);

  /** Moves a timer. As either time, {@link Long#MAX_VALUE} means that it is not set. */
  default <S> void reschedule(Timer<S> timer, S subject, long from, long to) {
    if (from != Long.MAX_VALUE) {
      cancel(timer, subject, from);
    }
    if (to != Long.MAX_VALUE) {
      schedule(timer, subject, to);
    }
  }

  /** Tells the subscribers of committed batches, on every node, once this command is durable. */
  void announce(Notice notice);

  /** Numbers the operations of this command. The last one's id names the write. */
  WriteId numberOperations(int count);
}
