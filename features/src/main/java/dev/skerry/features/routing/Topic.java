package dev.skerry.features.routing;

import java.util.List;
import java.util.stream.IntStream;

/** A topic or a pattern, split at its dots. */
public record Topic(List<String> segments) {
  private static final String ONE = "*";
  private static final String REST = "#";

  public static Topic of(String dotted) {
    return new Topic(List.of(dotted.split("\\.", -1)));
  }

  /** Whether {@code #} comes only last. Any other pattern matches nothing. */
  public boolean isValidPattern() {
    return !segments.subList(0, segments.size() - 1).contains(REST);
  }

  /** Takes this as a pattern. */
  public boolean matches(Topic topic) {
    for (int at = 0; at < segments.size(); at++) {
      var segment = segments.get(at);
      if (segment.equals(REST)) {
        return at == segments.size() - 1;
      }
      if (at == topic.segments.size()
          || !(segment.equals(ONE) || segment.equals(topic.segments.get(at)))) {
        return false;
      }
    }
    return segments.size() == topic.segments.size();
  }

  /**
   * What comes before this pattern's first wildcard. It is one of a matching topic's {@link
   * #stems}.
   */
  public String stem() {
    return stemOf(
        (int)
            segments.stream()
                .takeWhile(segment -> !segment.equals(ONE) && !segment.equals(REST))
                .count());
  }

  public boolean hasWildcard() {
    return segments.contains(ONE) || segments.contains(REST);
  }

  public List<String> stems() {
    return IntStream.rangeClosed(0, segments.size()).mapToObj(this::stemOf).toList();
  }

  private String stemOf(int count) {
    return count == 0 ? "" : String.join(".", segments.subList(0, count)) + ".";
  }
}
