package dev.skerry.features.live;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Span;
import dev.skerry.engine.codec.Bytes;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the spans that hold a key: a treap by start, in which each node knows the furthest end
 * below it.
 */
final class SpanIndex<T> {
  /** What {@link #add} gives, and {@link #remove} takes. */
  static final class Node<T> {
    private final Span span;
    private final T owner;
    private final long serial;
    private final int priority = ThreadLocalRandom.current().nextInt();
    private @Nullable Node<T> left;
    private @Nullable Node<T> right;
    private Bytes furthest;

    private Node(Span span, T owner, long serial) {
      this.span = span;
      this.owner = owner;
      this.serial = serial;
      furthest = span.until();
    }

    private boolean precedes(Node<T> other) {
      int order = span.from().compareTo(other.span.from());
      return order < 0 || (order == 0 && serial < other.serial);
    }

    private Node<T> over(@Nullable Node<T> newLeft, @Nullable Node<T> newRight) {
      left = newLeft;
      right = newRight;
      furthest = span.until();
      reach(left);
      reach(right);
      return this;
    }

    private void reach(@Nullable Node<T> child) {
      furthest =
          child != null && child.furthest.compareTo(furthest) > 0 ? child.furthest : furthest;
    }
  }

  private @Nullable Node<T> root;
  private long lastSerial;

  boolean isEmpty() {
    return root == null;
  }

  Node<T> add(Span span, T owner) {
    var node = new Node<>(span, owner, ++lastSerial);
    root = insert(root, node);
    return node;
  }

  void remove(Node<T> node) {
    root = without(requireNonNull(root), node);
  }

  void find(Bytes key, Consumer<T> found) {
    find(root, key, found);
  }

  private void find(@Nullable Node<T> top, Bytes key, Consumer<T> found) {
    if (top == null || top.furthest.compareTo(key) <= 0) {
      return;
    }
    find(top.left, key, found);
    if (top.span.from().compareTo(key) <= 0) {
      if (top.span.contains(key)) {
        found.accept(top.owner);
      }
      find(top.right, key, found);
    }
  }

  private Node<T> insert(@Nullable Node<T> top, Node<T> node) {
    if (top == null) {
      return node;
    }
    if (node.precedes(top)) {
      var child = insert(top.left, node);
      return child.priority > top.priority
          ? child.over(child.left, top.over(child.right, top.right))
          : top.over(child, top.right);
    }
    var child = insert(top.right, node);
    return child.priority > top.priority
        ? child.over(top.over(top.left, child.left), child.right)
        : top.over(top.left, child);
  }

  private @Nullable Node<T> without(Node<T> top, Node<T> node) {
    if (top.serial == node.serial) {
      return join(top.left, top.right);
    }
    return node.precedes(top)
        ? top.over(without(requireNonNull(top.left), node), top.right)
        : top.over(top.left, without(requireNonNull(top.right), node));
  }

  private @Nullable Node<T> join(@Nullable Node<T> low, @Nullable Node<T> high) {
    if (low == null || high == null) {
      return low == null ? high : low;
    }
    return low.priority > high.priority
        ? low.over(low.left, join(low.right, high))
        : high.over(join(low, high.left), high.right);
  }
}
