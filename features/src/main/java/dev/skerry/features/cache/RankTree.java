package dev.skerry.features.cache;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.generations.Owned;
import java.util.ArrayList;
import java.util.List;

/**
 * The order of a sorted set: a B-tree of places, each a score and a member, whose branches count
 * what is under each child. Nodes are fetched by id, so the row cache serves them and no read meets
 * a deleted row.
 */
record RankTree(Rows rows, Entry set) {
  static final Bytes ROOT = Bytes.EMPTY;

  static final KeySpace<Owned, RankNode> NODES =
      new KeySpace<>(52, KeySpace.Kind.METERED, Owned.CODEC, RankNode.CODEC);

  /** A branch's counts are apart from it, because each change rewrites all those on its path. */
  static final KeySpace<Owned, Counts> COUNTS =
      new KeySpace<>(53, KeySpace.Kind.METERED, Owned.CODEC, Counts.CODEC);

  RankNode node(Bytes id) {
    var stored = rows.get(NODES, set.row(id));
    return id.equals(ROOT) ? stored.orElse(RankNode.EMPTY) : stored.orElseThrow();
  }

  Counts counts(Bytes branch) {
    return rows.get(COUNTS, set.row(branch)).orElseThrow();
  }

  /** How many places are lower. */
  long rankOf(Bytes place) {
    long rank = 0;
    var id = ROOT;
    var node = node(id);
    while (!node.isLeaf()) {
      int index = node.indexOf(place);
      rank += counts(id).sumBefore(index);
      id = node.children().get(index);
      node = node(id);
    }
    return rank + node.indexOf(place);
  }

  /** The lowest places, or the highest, from the outside in. */
  List<Bytes> first(int limit, boolean descending) {
    var found = new ArrayList<Bytes>();
    collect(ROOT, limit, descending, found);
    return found;
  }

  private void collect(Bytes id, int limit, boolean descending, List<Bytes> found) {
    var node = node(id);
    for (int step = 0; step < node.size() && found.size() < limit; step++) {
      int index = descending ? node.size() - 1 - step : step;
      if (node.isLeaf()) {
        found.add(node.places().get(index));
      } else {
        collect(node.children().get(index), limit, descending, found);
      }
    }
  }
}
