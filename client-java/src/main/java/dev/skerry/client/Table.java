package dev.skerry.client;

import java.math.BigDecimal;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A collection in the manner of quick.db. A key such as {@code ada.wallet.coins} is a document's id
 * and then a path inside it. Every method blocks.
 */
public final class Table {
  private record Address(String id, List<String> path) {
    static Address of(String key) {
      var parts = List.of(key.split("\\.", -1));
      if (parts.contains("")) {
        throw new IllegalArgumentException("a key must be names joined by dots: " + key);
      }
      return new Address(parts.get(0), parts.subList(1, parts.size()));
    }
  }

  private final Documents<JsonNode> documents;

  Table(Documents<JsonNode> documents) {
    this.documents = documents;
  }

  /** Empty if nothing or null is there. */
  public <T> Optional<T> get(String key, Class<T> type) {
    var address = Address.of(key);
    return documents.get(address.id(), address.path(), type).run();
  }

  public boolean has(String key) {
    return get(key, JsonNode.class).isPresent();
  }

  public void set(String key, @Nullable Object value) {
    patch(key, Patch.set("", value)).run();
  }

  /** Returns the sum. A missing number counts as 0. */
  public BigDecimal add(String key, Number amount) {
    return changeOrCreate(key, Patch.add("", amount), amount)
        .orElseGet(() -> new BigDecimal(amount.toString()));
  }

  public void push(String key, @Nullable Object element) {
    var unused = changeOrCreate(key, Patch.push("", element), Collections.singletonList(element));
  }

  /** Removes every equal element. */
  public void pull(String key, @Nullable Object element) {
    // Any other patch than a delete would leave an empty document where there was none.
    if (has(key)) {
      patch(key, Patch.pull("", element)).run();
    }
  }

  public void delete(String key) {
    patch(key, Patch.delete("")).run();
  }

  public Stream<Document<JsonNode>> all() {
    return documents.stream(Query.all());
  }

  public void deleteAll() {
    documents.clear().run();
  }

  /** A missing document starts as an object, so one that is a number or an array is made apart. */
  private Optional<BigDecimal> changeOrCreate(String key, Patch change, Object initial) {
    try {
      return change(key, change);
    } catch (SkerryException e) {
      if (!e.is("wrong_type") || !Address.of(key).path().isEmpty()) {
        throw e;
      }
    }
    try {
      patch(key, Patch.set("", initial)).expecting(0).run();
      return Optional.empty();
    } catch (SkerryException e) {
      if (!e.is("conflict")) {
        throw e;
      }
      return change(key, change);
    }
  }

  private Optional<BigDecimal> change(String key, Patch change) {
    return Optional.ofNullable(patch(key, change).run().results().get(0));
  }

  private Operation<Documents.Patched> patch(String key, Patch patch) {
    var address = Address.of(key);
    return documents.patch(address.id(), patch.at(address.path()));
  }
}
