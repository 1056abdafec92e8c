package dev.skerry.features.documents;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.ValueOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An index's definition.
 *
 * @param number owns its entries
 * @param buildFrom the first id that a build has yet to cover; null once queries may use it
 * @param buildRequest the id of the request that started the build, or empty
 */
record Index(
    Bytes name,
    long number,
    List<FieldPath> fields,
    boolean unique,
    @Nullable Bytes buildFrom,
    Bytes buildRequest) {
  /** From the fields' keys and then the id, to the id. */
  static final KeySpace<Owned, Bytes> ENTRIES =
      new KeySpace<>(27, KeySpace.Kind.METERED, Owned.CODEC, Codec.RAW);

  boolean isReady() {
    return buildFrom == null;
  }

  boolean isOn(List<FieldPath> otherFields, boolean otherUnique) {
    return fields.equals(otherFields) && unique == otherUnique;
  }

  boolean overlaps(List<FieldPath> paths) {
    for (var field : fields) {
      if (paths.stream().anyMatch(field::overlaps)) {
        return true;
      }
    }
    return false;
  }

  Index builtUpTo(@Nullable Bytes id) {
    return new Index(name, number, fields, unique, id, id == null ? Bytes.EMPTY : buildRequest);
  }

  Index renumbered(long fresh) {
    return new Index(name, fresh, fields, unique, null, Bytes.EMPTY);
  }

  Bytes tupleOf(Document document) {
    var tuple = new Encoder();
    fields.forEach(field -> tuple.raw(ValueOrder.keyOf(document.at(field))));
    return tuple.toBytes();
  }

  /** Throws if another live document of a unique index has the tuple. */
  void add(Txn txn, Shelf shelf, Bytes tuple, Bytes id) {
    if (unique) {
      try (var rivals = txn.scan(ENTRIES, Owned.range(number, tuple, tuple.prefixEnd()))) {
        while (rivals.next()) {
          if (!rivals.value().equals(id) && shelf.find(txn, rivals.value()).isPresent()) {
            throw new Failure(
                Failure.Code.DUPLICATE,
                "another document has these values in the unique index " + name);
          }
        }
      }
    }
    txn.put(ENTRIES, new Owned(number, tuple.concat(id)), id);
  }

  void remove(Txn txn, Bytes tuple, Bytes id) {
    txn.delete(ENTRIES, new Owned(number, tuple.concat(id)));
  }

  void write(Encoder out) {
    out.sized(name).unsigned(number).octet(unique ? 1 : 0).unsigned(fields.size());
    fields.forEach(field -> out.sized(Bytes.utf8(field.toString())));
    out.sized(buildRequest).octet(buildFrom == null ? 0 : 1);
    if (buildFrom != null) {
      out.sized(buildFrom);
    }
  }

  static Index read(Decoder in) {
    var name = in.sized();
    long number = in.unsigned();
    boolean unique = in.octet() == 1;
    var fields = new ArrayList<FieldPath>();
    for (long left = in.unsigned(); left > 0; left--) {
      fields.add(FieldPath.split(in.sized()));
    }
    var request = in.sized();
    return new Index(name, number, fields, unique, in.octet() == 0 ? null : in.sized(), request);
  }
}
