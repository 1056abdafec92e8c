package dev.skerry.features.documents;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Grants;
import dev.skerry.features.commands.Guard;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.scopes.Event;
import java.util.List;
import java.util.function.Function;

/** {@code document.*}. */
public final class DocumentActions {
  static final Guard READER =
      (grants, payload) -> grants.require(Grants.Permission.READ, resource(payload));
  static final Guard WRITER =
      (grants, payload) -> grants.require(Grants.Permission.WRITE, resource(payload));

  private static final List<FieldPath> WHOLE = List.of(FieldPath.ROOT);
  private static final long LONGEST_TTL_MILLIS = 1L << 52;

  private DocumentActions() {}

  public static void register(Actions actions) {
    actions.write("document.put", WRITER, DocumentActions::put);
    actions.write(
        "document.patch",
        (grants, payload) -> List.of(READER, WRITER).forEach(guard -> guard.check(grants, payload)),
        DocumentActions::patch);
    actions.drain("document.delete", WRITER, DocumentActions::delete);
    actions.lookUp("document.get", READER, DocumentActions::get);
    actions.scan(
        "document.query",
        READER,
        payload -> {
          var search = Search.of(payload.only(Search.FIELDS));
          return rows -> search.run(rows).build();
        });
    actions.scan("document.snapshot", READER, DocumentActions::snapshot);
    actions.lookUp(
        "document.explain", READER, payload -> Search.of(payload.only(Search.FIELDS))::explain);
    actions.scan("document.aggregate", READER, payload -> Aggregation.of(payload)::run);
    CollectionActions.register(actions);
  }

  private static String resource(Payload payload) {
    return "collection:" + payload.name("collection");
  }

  private static Documents.Address addressIn(Payload payload) {
    return new Documents.Address(payload.name("collection"), payload.name("id"));
  }

  private static Documents.Edit editIn(
      Payload payload, Documents.Style style, List<FieldPath> paths) {
    long ttl = payload.number("ttl_ms", 1, LONGEST_TTL_MILLIS, 0);
    boolean keepsDeadline = ttl == 0 && style == Documents.Style.PATCH;
    return new Documents.Edit(
        addressIn(payload),
        style,
        paths,
        keepsDeadline ? null : Long.valueOf(ttl),
        payload.has("expected_revision")
            ? Long.valueOf(payload.number("expected_revision"))
            : null);
  }

  private static Failure notFound() {
    return new Failure(
        Failure.Code.NOT_FOUND, "there is no such document, or nothing at that path");
  }

  private static Function<Txn, JsonText> put(Payload payload) {
    var edit =
        editIn(
            payload.only("collection", "id", "value", "expected_revision", "ttl_ms"),
            Documents.Style.PUT,
            WHOLE);
    var value = payload.any("value");
    if (!value.is(JsonText.Type.OBJECT)) {
      throw Payload.invalid("value must be an object");
    }
    return txn -> {
      var edited =
          Documents.edit(
              txn,
              edit,
              draft -> {
                draft.set(FieldPath.ROOT, value);
                return value;
              });
      return requireNonNull(edited.document()).describe(value);
    };
  }

  private static Function<Txn, JsonText> patch(Payload payload) {
    var ops =
        payload
            .only("collection", "id", "ops", "expected_revision", "ttl_ms")
            .list("ops", 1, 1000)
            .stream()
            .map(PatchOp::of)
            .toList();
    var edit =
        editIn(payload, Documents.Style.PATCH, ops.stream().map(PatchOp::path).distinct().toList());
    return txn -> {
      var edited =
          Documents.edit(
              txn,
              edit,
              draft -> {
                var results = JsonBuilder.array();
                for (var op : ops) {
                  if (draft.root == null && !op.op().equals("delete")) {
                    draft.set(FieldPath.ROOT, JsonText.EMPTY_OBJECT);
                  }
                  results.value(op.applyTo(draft));
                }
                return results.build();
              });
      return JsonBuilder.object()
          .put("id", edit.address().id())
          .put("revision", edited.revision())
          .put("results", edited.result())
          .build();
    };
  }

  private static Function<Txn, JsonText> delete(Payload payload) {
    var edit =
        editIn(payload.only("collection", "id", "expected_revision"), Documents.Style.PATCH, WHOLE);
    return txn -> {
      var _ = Documents.find(txn, edit.address()).orElseThrow(DocumentActions::notFound);
      long revision = Documents.edit(txn, edit, draft -> draft.delete(FieldPath.ROOT)).revision();
      return JsonBuilder.object().put("deleted", true).put("revision", revision).build();
    };
  }

  private static Function<Rows, JsonText> get(Payload payload) {
    var address = addressIn(payload.only("collection", "id", "path"));
    var path = payload.has("path") ? PatchOp.pathOf(payload) : FieldPath.ROOT;
    return rows -> {
      var document = Documents.find(rows, address).orElseThrow(DocumentActions::notFound);
      var value = document.at(path);
      if (value == null) {
        throw notFound();
      }
      return document.describe(value);
    };
  }

  private static Function<Rows, JsonText> snapshot(Payload payload) {
    if (!payload.has("id")) {
      var search = Search.of(payload);
      return rows -> search.run(rows).put("sequence", Event.latest(rows)).build();
    }
    var address = addressIn(payload);
    var criteria = Criterion.allOf(payload);
    return rows -> {
      var found =
          Documents.find(rows, address).filter(document -> Criterion.allHold(criteria, document));
      var answer = JsonBuilder.object().name("documents").open('[');
      found.ifPresent(document -> answer.value(document.describe(document.value())));
      return answer
          .close(']')
          .put("total", found.stream().count())
          .put("sequence", Event.latest(rows))
          .build();
    };
  }
}
