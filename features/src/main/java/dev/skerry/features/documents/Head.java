package dev.skerry.features.documents;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.json.JsonText;

/**
 * A document's own row.
 *
 * @param expiresAt 0 for never
 * @param lastFragment 0 if the root is the whole document
 */
record Head(long revision, long expiresAt, long lastFragment, JsonText root) {
  static final KeySpace<Owned, Head> SPACE =
      new KeySpace<>(
          26,
          KeySpace.Kind.METERED,
          Owned.CODEC,
          new Codec<>(
              (out, head) ->
                  out.unsigned(head.revision)
                      .unsigned(head.expiresAt)
                      .unsigned(head.lastFragment)
                      .raw(head.root.bytes()),
              in ->
                  new Head(in.unsigned(), in.unsigned(), in.unsigned(), new JsonText(in.rest()))));
}
