package dev.skerry.features.schedules;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.jobs.JobRequest;
import dev.skerry.features.jobs.Receivers;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.List;
import java.util.TreeMap;

/** A {@code job.enqueue} payload that lacks what each occurrence fills in. */
record JobTemplate(JsonText text) {
  static final Codec<JobTemplate> CODEC =
      new Codec<>(
          (out, template) -> out.raw(template.text.bytes()),
          in -> new JobTemplate(new JsonText(in.rest())));

  private static final Bytes PREFIX = Bytes.utf8("schedule:");

  /** Refuses now whatever a firing could not enqueue. */
  static JobTemplate of(Payload job, Bytes scheduleId, Receivers receivers) {
    for (var field : List.of("id", "available_at_ms", "expires_at_ms")) {
      if (job.has(field)) {
        throw Payload.invalid("a schedule's job cannot have " + field);
      }
    }
    var _ = job.text("queue", 200);
    var template = new JobTemplate(job.asText());
    // As if overlap were allowed, which checks the template's own ordering key. The derived key is
    // the start of the derived id, so it is valid if that is.
    receivers.admit(template.request(scheduleId, 0, 0, true));
    return template;
  }

  static Bytes jobId(Bytes scheduleId, long occurrence) {
    return PREFIX.concat(scheduleId, Bytes.utf8(":" + occurrence));
  }

  JobRequest request(Bytes scheduleId, long occurrence, long now, boolean allowOverlap) {
    var members = new TreeMap<Bytes, JsonText>();
    for (var given = text.entries(); given.next(); ) {
      members.put(given.name(), given.value());
    }
    members.put(Bytes.utf8("id"), quote(jobId(scheduleId, occurrence)));
    members.put(Bytes.utf8("available_at_ms"), JsonText.literal(Long.toString(now)));
    if (!allowOverlap) {
      members.put(Bytes.utf8("ordering_key"), quote(PREFIX.concat(scheduleId)));
    }
    var job = JsonBuilder.object();
    members.forEach((name, value) -> job.name(name).value(value));
    return JobRequest.of(new Payload("job", job.build()));
  }

  private static JsonText quote(Bytes text) {
    return new JsonText(new JsonBuilder().string(text).written());
  }
}
