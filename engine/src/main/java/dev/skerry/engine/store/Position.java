package dev.skerry.engine.store;

import dev.skerry.engine.codec.Codec;
import java.util.UUID;

/**
 * Where a batch leaves the database.
 *
 * @param sequence the number of the last operation that was given a write id
 * @param time the shard's clock, which resumes from here after a restart
 */
public record Position(UUID database, long epoch, long revision, long sequence, long time) {
  /** Before the first batch, which gives the database its id. */
  public static final Position ORIGIN = new Position(new UUID(0, 0), 0, 0, 0, 0);

  public static final Codec<Position> CODEC =
      new Codec<>(
          (out, position) ->
              out.uuid(position.database)
                  .unsigned(position.epoch)
                  .unsigned(position.revision)
                  .unsigned(position.sequence)
                  .unsigned(position.time),
          in ->
              new Position(in.uuid(), in.unsigned(), in.unsigned(), in.unsigned(), in.unsigned()));
}
