package dev.skerry.features.cache;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * A node of a {@link RankTree}. A leaf has places and no children. A branch has, for each child,
 * its id and the least place that belongs in it; the first child also takes all that are lower.
 */
record RankNode(PackedList places, PackedList children) {
  static final RankNode EMPTY = new RankNode(PackedList.of(List.of()), PackedList.of(List.of()));

  static final Codec<RankNode> CODEC =
      new Codec<>(
          (out, node) -> out.sized(node.places.bytes()).raw(node.children.bytes()),
          in -> new RankNode(new PackedList(in.sized()), new PackedList(in.rest())));

  // Each change rewrites a leaf, but only a split rewrites a branch, so branches can be wider.
  private static final int LEAF_BYTES = 768;
  private static final int BRANCH_BYTES = 2048;

  /** Keeps the tree low however long its members are. */
  private static final int LEAST_TO_SPLIT = 8;

  boolean isLeaf() {
    return children.isEmpty();
  }

  int size() {
    return places.size();
  }

  boolean isOverfull() {
    return size() >= LEAST_TO_SPLIT
        && places.bytes().length() > (isLeaf() ? LEAF_BYTES : BRANCH_BYTES);
  }

  /** In a leaf, where the place is or would go. In a branch, the child that it belongs in. */
  int indexOf(Bytes place) {
    int found = Collections.binarySearch(isLeaf() ? places : places.subList(1, size()), place);
    if (found < 0) {
      return -found - 1;
    }
    return isLeaf() ? found : found + 1;
  }

  RankNode withPlace(int index, Bytes place) {
    return new RankNode(places.with(index, place), children);
  }

  RankNode withChild(int index, Bytes least, Bytes child) {
    return new RankNode(places.with(index, least), children.with(index, child));
  }

  RankNode without(int index) {
    return new RankNode(places.without(index), isLeaf() ? children : children.without(index));
  }

  RankNode slice(int from, int until) {
    return new RankNode(
        PackedList.of(places.subList(from, until)),
        isLeaf() ? children : PackedList.of(children.subList(from, until)));
  }

  /** What parts the entries before an index from the rest, in as few bytes as can be known to. */
  Bytes boundaryAt(int index) {
    var upper = places.get(index);
    return isLeaf()
        ? upper.slice(0, Arrays.mismatch(places.get(index - 1).toArray(), upper.toArray()) + 1)
        : upper;
  }
}
