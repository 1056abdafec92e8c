package dev.skerry.features.schedules;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import java.util.EnumSet;
import java.util.Locale;

/** When a schedule fires. The template is kept apart, so that a firing does not rewrite it. */
record Definition(
    String cron,
    String timezone,
    Missed missed,
    Timetable.Pass repeat,
    int maxCatchUp,
    boolean allowOverlap) {

  /** What becomes of occurrences that have piled up. */
  enum Missed {
    ONCE,
    SKIP,
    REPLAY
  }

  static final Codec<Definition> CODEC =
      new Codec<>(
          (out, definition) ->
              out.sized(Bytes.utf8(definition.cron))
                  .sized(Bytes.utf8(definition.timezone))
                  .sized(Bytes.utf8(definition.missed.name()))
                  .sized(Bytes.utf8(definition.repeat.name()))
                  .unsigned(definition.maxCatchUp)
                  .octet(definition.allowOverlap ? 1 : 0),
          in ->
              new Definition(
                  in.sized().toString(),
                  in.sized().toString(),
                  Missed.valueOf(in.sized().toString()),
                  Timetable.Pass.valueOf(in.sized().toString()),
                  (int) in.unsigned(),
                  in.octet() == 1));

  static Definition of(Payload payload) {
    return new Definition(
        payload.text("cron", 200).toString(),
        payload.hasValue("timezone") ? payload.string("timezone").toString() : "UTC",
        choice(payload, "missed", Missed.ONCE),
        choice(payload, "dst_repeat", Timetable.Pass.FIRST),
        (int) payload.number("max_catch_up", 1, 1000, 100),
        payload.flag("allow_overlap", false));
  }

  private static <E extends Enum<E>> E choice(Payload payload, String field, E byDefault) {
    if (!payload.hasValue(field)) {
      return byDefault;
    }
    var type = byDefault.getDeclaringClass();
    var choices = EnumSet.allOf(type).stream().map(Definition::spell).toArray(String[]::new);
    return Enum.valueOf(type, payload.choice(field, choices).toUpperCase(Locale.ROOT));
  }

  private static String spell(Enum<?> choice) {
    return choice.name().toLowerCase(Locale.ROOT);
  }

  Timetable timetable() {
    return new Timetable(cron, timezone, repeat);
  }

  int mostJobsPerFiring() {
    return missed == Missed.REPLAY ? maxCatchUp : 1;
  }

  JsonBuilder describe(JsonBuilder schedule) {
    return schedule
        .put("cron", cron)
        .put("timezone", timezone)
        .put("missed", spell(missed))
        .put("dst_repeat", spell(repeat))
        .put("max_catch_up", maxCatchUp)
        .put("allow_overlap", allowOverlap);
  }
}
