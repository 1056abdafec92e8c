package dev.skerry.features.documents;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The paths that a query keeps, as a tree whose leaves are whole values. */
record Projection(FieldPath path, NavigableMap<Bytes, Projection> members) {
  static Projection of(Payload payload) {
    var paths = payload.distinctPaths("projection", 0, 64);
    var root = new Projection(FieldPath.ROOT, new TreeMap<>());
    for (var path : paths) {
      if (paths.stream().filter(path::overlaps).count() > 1) {
        throw Payload.invalid("projection names " + path + " and a path above or below it");
      }
      var node = root;
      for (var name : path.names()) {
        node = node.members.computeIfAbsent(name, _ -> new Projection(path, new TreeMap<>()));
      }
    }
    return root;
  }

  JsonText apply(Document document) {
    var kept = JsonBuilder.object();
    members.forEach(
        (name, member) -> {
          boolean leaf = member.members.isEmpty();
          var value = leaf ? document.at(member.path) : member.apply(document);
          if (value != null && (leaf || !value.equals(JsonText.EMPTY_OBJECT))) {
            kept.name(name).value(value);
          }
        });
    return kept.build();
  }
}
