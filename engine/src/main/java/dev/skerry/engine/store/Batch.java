package dev.skerry.engine.store;

import dev.skerry.engine.Notice;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Span;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;

/** One commit: the effects of some commands, and the commit that they were computed on. */
public record Batch(long previousEpoch, long previousRevision, Position position, Effects effects) {
  private static final int ENCODING_VERSION = 1;

  public static Batch after(Position previous, Position position, Effects effects) {
    return new Batch(previous.epoch(), previous.revision(), position, effects);
  }

  public boolean opensEpoch() {
    return position.epoch() != previousEpoch;
  }

  /** Whether this batch is the next for a database that stands at {@code head}. */
  public boolean follows(Position head) {
    return previousEpoch == head.epoch()
        && previousRevision == head.revision()
        && (head.revision() == 0 || position.database().equals(head.database()));
  }

  /** The form in which a batch travels to other machines. */
  public byte[] encode() {
    var out = new Encoder().octet(ENCODING_VERSION);
    Position.CODEC.write(out, position);
    out.unsigned(previousEpoch).unsigned(previousRevision).unsigned(effects.rows().size());
    for (var row : effects.rows().entrySet()) {
      out.sized(Bytes.of(row.getKey()));
      if (Effects.isDeleted(row.getValue())) {
        out.octet(0);
      } else {
        out.octet(1).sized(Bytes.of(row.getValue()));
      }
    }
    out.unsigned(effects.reclaimed().size());
    for (var span : effects.reclaimed()) {
      out.sized(span.from()).sized(span.until());
    }
    out.unsigned(effects.notices().size());
    for (var notice : effects.notices()) {
      out.octet(notice.spaceId()).unsigned(notice.scope().number()).sized(notice.subject());
    }
    return out.checksum().toArray();
  }

  /** Throws {@link Decoder.Malformed} for damaged bytes or a newer encoding. */
  public static Batch decode(byte[] encoded) {
    var in = Decoder.checksummed(Bytes.of(encoded));
    int version = in.octet();
    if (version != ENCODING_VERSION) {
      throw new Decoder.Malformed("batch encoding " + version + " needs a newer Skerry");
    }
    var position = Position.CODEC.read(in);
    long previousEpoch = in.unsigned();
    long previousRevision = in.unsigned();
    var effects = new Effects();
    for (long left = in.unsigned(); left > 0; left--) {
      var key = in.sized().toArray();
      effects.rows().put(key, in.octet() == 0 ? Effects.DELETED : in.sized().toArray());
    }
    for (long left = in.unsigned(); left > 0; left--) {
      effects.reclaimed().add(new Span(in.sized(), in.sized()));
    }
    for (long left = in.unsigned(); left > 0; left--) {
      effects.notices().add(new Notice(in.octet(), new Scope(in.unsigned()), in.sized()));
    }
    return new Batch(previousEpoch, previousRevision, position, effects);
  }
}
