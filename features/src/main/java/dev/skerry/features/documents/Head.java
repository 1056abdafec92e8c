package dev.skerry.features.documents;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.JsonText;

/**
 * A document's own row.
 *
 * @param expiresAt 0 for never
 * @param lastFragment 0 if the root is the whole document
 * @param fragmentBytes what its fragments take, with their keys
 */
record Head(long revision, long expiresAt, long lastFragment, long fragmentBytes, JsonText root) {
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
                      .unsigned(head.fragmentBytes)
                      .raw(head.root.bytes()),
              in ->
                  new Head(
                      in.unsigned(),
                      in.unsigned(),
                      in.unsigned(),
                      in.unsigned(),
                      new JsonText(in.rest()))));

  /** A little more than the length of the document's text. */
  long bytes() {
    return fragmentBytes + root.length();
  }
}
