package dev.skerry.features.cache;

import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import org.jspecify.annotations.Nullable;

/**
 * Changes a {@link RankTree}. An empty node is removed, but sparse ones are not merged: only splits
 * add height, so it stays logarithmic in the number of insertions.
 */
final class RankTreeEditor {
  /** A node has given the upper half of its entries to a new one. */
  private record Split(long lowerCount, Bytes boundary, Bytes upper, long upperCount) {}

  private final Txn txn;
  private final RankTree tree;
  private Entry set;

  RankTreeEditor(Txn txn, Entry set) {
    this.txn = txn;
    this.set = set;
    tree = new RankTree(txn, set);
  }

  /** The set's entry as the changes have left it, for the caller to save. */
  Entry set() {
    return set;
  }

  /** The place must be absent. */
  void insert(Bytes place) {
    set = set.grownBy(1);
    var split = insertUnder(RankTree.ROOT, place);
    if (split != null) {
      var lower = newId();
      move(RankTree.ROOT, lower);
      put(
          RankTree.ROOT,
          RankNode.EMPTY
              .withChild(0, Bytes.EMPTY, lower)
              .withChild(1, split.boundary, split.upper));
      put(RankTree.ROOT, new Counts(split.lowerCount, split.upperCount));
    }
  }

  /** The place must be present. */
  void remove(Bytes place) {
    set = set.grownBy(-1);
    var root = removeUnder(RankTree.ROOT, place);
    while (root.children().size() == 1) {
      delete(RankTree.ROOT, root);
      move(root.children().getFirst(), RankTree.ROOT);
      root = tree.node(RankTree.ROOT);
    }
  }

  private @Nullable Split insertUnder(Bytes id, Bytes place) {
    var node = tree.node(id);
    int index = node.indexOf(place);
    if (node.isLeaf()) {
      return putOrSplit(id, node.withPlace(index, place));
    }
    var split = insertUnder(node.children().get(index), place);
    var counts = tree.counts(id);
    if (split == null) {
      put(id, counts.replacing(index, counts.of(index) + 1));
      return null;
    }
    put(id, counts.replacing(index, split.lowerCount, split.upperCount));
    return putOrSplit(id, node.withChild(index + 1, split.boundary, split.upper));
  }

  private @Nullable Split putOrSplit(Bytes id, RankNode node) {
    if (!node.isOverfull()) {
      put(id, node);
      return null;
    }
    int size = node.size();
    int half = size / 2;
    var upper = newId();
    put(id, node.slice(0, half));
    put(upper, node.slice(half, size));
    if (node.isLeaf()) {
      return new Split(half, node.boundaryAt(half), upper, size - half);
    }
    var counts = tree.counts(id);
    put(id, counts.slice(0, half));
    put(upper, counts.slice(half, size));
    long lowerCount = counts.sumBefore(half);
    return new Split(lowerCount, node.boundaryAt(half), upper, counts.sumBefore(size) - lowerCount);
  }

  /** Returns what is left of the node. */
  private RankNode removeUnder(Bytes id, Bytes place) {
    var node = tree.node(id);
    int index = node.indexOf(place);
    if (!node.isLeaf()) {
      boolean childIsLeft = removeUnder(node.children().get(index), place).size() > 0;
      var counts = tree.counts(id);
      if (childIsLeft) {
        put(id, counts.replacing(index, counts.of(index) - 1));
        return node;
      }
      put(id, counts.replacing(index));
    }
    var rest = node.without(index);
    if (rest.size() == 0) {
      delete(id, node);
    } else {
      put(id, rest);
    }
    return rest;
  }

  private void move(Bytes from, Bytes to) {
    var node = tree.node(from);
    put(to, node);
    if (!node.isLeaf()) {
      put(to, tree.counts(from));
    }
    delete(from, node);
  }

  private Bytes newId() {
    set = set.markedAt(set.mark() + 1);
    return Bytes.of(Codec.NUMBER.encode(set.mark()));
  }

  private void put(Bytes id, RankNode node) {
    txn.put(RankTree.NODES, set.row(id), node);
  }

  private void put(Bytes branch, Counts counts) {
    txn.put(RankTree.COUNTS, set.row(branch), counts);
  }

  private void delete(Bytes id, RankNode node) {
    txn.delete(RankTree.NODES, set.row(id));
    if (!node.isLeaf()) {
      txn.delete(RankTree.COUNTS, set.row(id));
    }
  }
}
