package dev.skerry.features.cache;

import dev.skerry.engine.codec.Decoder;
import java.util.List;
import java.util.Locale;

/** What a key holds. */
enum Kind {
  VALUE('v'),
  HASH('h'),
  SET('s'),
  LIST('l'),
  SORTED_SET('z');

  private static final List<Kind> ALL = List.of(values());

  /** How it is stored. */
  final char letter;

  Kind(char letter) {
    this.letter = letter;
  }

  static Kind of(int letter) {
    for (var kind : ALL) {
      if (kind.letter == letter) {
        return kind;
      }
    }
    throw new Decoder.Malformed("unknown kind of cache key");
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
