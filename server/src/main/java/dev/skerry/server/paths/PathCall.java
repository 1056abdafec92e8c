package dev.skerry.server.paths;

import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.documents.Documents;
import dev.skerry.features.json.JsonText;
import java.util.function.Function;

/** A data operation that has passed its checks. */
sealed interface PathCall {
  record Read(Documents.Address address, Function<Rows, JsonText> query) implements PathCall {}

  record Write(
      Documents.Address address,
      Function<Txn, JsonText> change,
      boolean grows,
      boolean returnsArray)
      implements PathCall {}

  /** {@code paged} is false if the client cannot know that rows were left out. */
  record All(Documents.Address first, int limit, boolean paged) implements PathCall {}

  record DeleteAll(Bytes table) implements PathCall {}
}
