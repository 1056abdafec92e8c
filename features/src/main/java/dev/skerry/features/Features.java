package dev.skerry.features;

import dev.skerry.engine.Timer;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.access.Claims;
import dev.skerry.features.cache.Cache;
import dev.skerry.features.cache.CacheActions;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.documents.DocumentActions;
import dev.skerry.features.documents.Documents;
import dev.skerry.features.jobs.JobActions;
import dev.skerry.features.jobs.Jobs;
import dev.skerry.features.jobs.Receivers;
import dev.skerry.features.jobs.Retention;
import dev.skerry.features.kv.KeyActions;
import dev.skerry.features.kv.Keys;
import dev.skerry.features.routing.RouteActions;
import dev.skerry.features.schedules.ScheduleActions;
import dev.skerry.features.schedules.Schedules;
import dev.skerry.features.scopes.EventActions;
import dev.skerry.features.scopes.ScopeActions;
import java.util.List;
import java.util.stream.Stream;

/** Everything that the features give a server. */
public final class Features {
  public static final List<Timer<?>> TIMERS =
      Stream.of(Keys.TIMERS, Documents.TIMERS, Jobs.TIMERS, Schedules.TIMERS, Cache.TIMERS)
          .flatMap(List::stream)
          .toList();

  private Features() {}

  public static Actions actions(Scopes.Name home, Receivers receivers) {
    var actions = new Actions();
    DocumentActions.register(actions);
    KeyActions.register(actions);
    EventActions.register(actions);
    ScopeActions.register(actions, home, Retention::replan);
    JobActions.register(actions, receivers);
    RouteActions.register(actions, receivers);
    ScheduleActions.register(actions, receivers);
    CacheActions.register(actions);
    Claims.register(actions);
    return actions;
  }
}
