package dev.skerry.features.documents;

import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Guard;
import dev.skerry.features.commands.Listing;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** {@code index.*} and {@code collection.*}. */
final class CollectionActions {
  private CollectionActions() {}

  static void register(Actions actions) {
    actions.add("index.create", DocumentActions.WRITER, CollectionActions::createIndex);
    actions.lookUp(
        "index.list",
        DocumentActions.READER,
        payload -> {
          var collection = payload.only("collection").name("collection");
          return rows -> {
            var answer = JsonBuilder.object().name("indexes").open('[');
            Shelf.of(rows, collection).indexes().stream()
                .filter(Index::isReady)
                .forEach(
                    index ->
                        answer.value(
                            describe(collection, index.name(), index.fields(), index.unique())));
            return answer.close(']').build();
          };
        });
    actions.drain(
        "index.drop",
        DocumentActions.WRITER,
        payload -> {
          var index =
              new IndexBuild(
                  payload.only("collection", "name").name("collection"), payload.name("name"));
          return txn -> JsonBuilder.object().put("dropped", index.drop(txn)).build();
        });
    actions.drain(
        "collection.clear",
        DocumentActions.WRITER,
        payload -> {
          var collection = payload.only("collection").name("collection");
          return txn -> {
            Documents.clear(txn, collection);
            return JsonBuilder.object().put("cleared", true).build();
          };
        });
    actions.scan("collection.list", Guard.ADMIN, payload -> list(Listing.of(payload)));
  }

  private static Step createIndex(Payload payload) {
    payload.only("collection", "name", "fields", "unique");
    var build = new IndexBuild(payload.name("collection"), payload.name("name"));
    var fields = payload.distinctPaths("fields", 1, 16);
    boolean unique = payload.flag("unique", false);
    var definition = describe(build.collection(), build.name(), fields, unique);
    return new Step.LongWrite(
        (txn, request) -> {
          build.define(txn, fields, unique, request);
          build.proceed(txn);
        },
        txn -> build.isFinished(txn, fields, unique) ? Optional.of(definition) : Optional.empty(),
        txn -> {
          build.define(txn, fields, unique, Bytes.EMPTY);
          build.cover(txn, Long.MAX_VALUE);
          return definition;
        });
  }

  private static JsonText describe(
      Bytes collection, Bytes name, List<FieldPath> fields, boolean unique) {
    var index =
        JsonBuilder.object()
            .put("collection", collection)
            .put("name", name)
            .name("fields")
            .open('[');
    fields.forEach(field -> index.string(Bytes.utf8(field.toString())));
    return index.close(']').put("unique", unique).build();
  }

  private static Function<Rows, JsonText> list(Listing listing) {
    var start = listing.start(Codec.ESCAPED);
    return rows -> {
      try (var names = rows.scan(Shelf.SPACE, Range.of(start, null))) {
        return listing.page(
            "collections",
            names,
            Codec.ESCAPED,
            (item, name) ->
                item.put("name", name)
                    .put("documents", Tally.of(rows, Shelf.of(rows, name)).documents()));
      }
    };
  }
}
