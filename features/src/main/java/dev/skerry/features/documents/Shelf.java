package dev.skerry.features.documents;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.generations.Owned;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A collection as it is stored.
 *
 * @param generation owns its documents, and changes when it is emptied; 0 if it was never written
 * @param floor new ids start above this revision
 * @param indexes by name
 */
record Shelf(Bytes name, long generation, long floor, List<Index> indexes) {
  static final KeySpace<Bytes, Bytes> SPACE =
      new KeySpace<>(23, KeySpace.Kind.METERED, Codec.ESCAPED, Codec.RAW);

  static Shelf of(Rows rows, Bytes name) {
    var stored = rows.get(SPACE, name);
    if (stored.isEmpty()) {
      return new Shelf(name, 0, 0, List.of());
    }
    var in = new Decoder(stored.get());
    var shelf = new Shelf(name, in.unsigned(), in.unsigned(), new ArrayList<>());
    while (in.hasMore()) {
      shelf.indexes.add(Index.read(in));
    }
    return shelf;
  }

  /** Gives a collection that is written for the first time its generation. */
  Shelf created(Txn txn) {
    return generation != 0 ? this : new Shelf(name, Owned.newOwner(txn), floor, indexes).save(txn);
  }

  Shelf save(Txn txn) {
    var out = new Encoder().unsigned(generation).unsigned(floor);
    indexes.forEach(index -> index.write(out));
    txn.put(SPACE, name, out.toBytes());
    return this;
  }

  Optional<Index> index(Bytes indexName) {
    return indexes.stream().filter(index -> index.name().equals(indexName)).findAny();
  }

  /** Null removes the index of that name. */
  Shelf withIndex(Bytes indexName, @Nullable Index replacement) {
    var others = indexes.stream().filter(index -> !index.name().equals(indexName));
    var all =
        Stream.concat(others, Stream.ofNullable(replacement))
            .sorted(Comparator.comparing(Index::name));
    return new Shelf(name, generation, floor, all.toList());
  }

  /** An expired document is absent, whether swept yet or not. */
  Optional<Document> find(Rows rows, Bytes id) {
    return stored(rows, id).filter(document -> document.isLive(rows.now()));
  }

  Optional<Document> stored(Rows rows, Bytes id) {
    var key = new Owned(generation, id);
    return rows.get(Head.SPACE, key).map(head -> new Document(rows, key, head));
  }

  /** Offers the stored documents with ids in a range, expired ones too, until one is declined. */
  void scan(Rows rows, Bytes from, Predicate<Document> reader) {
    try (var heads = rows.scan(Head.SPACE, Owned.range(generation, from, null))) {
      while (heads.next()) {
        if (!reader.test(new Document(rows, heads.key(), heads.value()))) {
          return;
        }
      }
    }
  }
}
