package dev.skerry.client;

import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Part of a listing. {@code next} is the cursor of the following page, or null after the last. */
public record Page<T>(List<T> items, @Nullable String next) {
  interface Source<T> {
    Page<T> after(@Nullable String cursor);
  }

  /** All items. A page is fetched only once the one before it has been used up. */
  static <T> Stream<T> stream(Source<T> source) {
    var pages =
        new Spliterators.AbstractSpliterator<T>(Long.MAX_VALUE, Spliterator.ORDERED) {
          private Iterator<T> rest = Collections.emptyIterator();
          private @Nullable Page<T> page;

          @Override
          public boolean tryAdvance(Consumer<? super T> action) {
            while (!rest.hasNext()) {
              if (page != null && page.next() == null) {
                return false;
              }
              page = source.after(page == null ? null : page.next());
              rest = page.items().iterator();
            }
            action.accept(rest.next());
            return true;
          }
        };
    return StreamSupport.stream(pages, false);
  }
}
