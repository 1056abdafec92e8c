package dev.skerry.server.cli;

import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code skerry watch}. Every start of {@code skerry} loads this class, so it holds only flags. */
@Command(
    name = "watch",
    description = "Print a collection's documents and then its changes, or follow the key feed.",
    sortOptions = false,
    footer = {"", ServerOptions.TOKEN_NOTE})
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class WatchCommand implements Callable<Integer> {
  enum Start {
    HEAD,
    OLDEST
  }

  @Parameters(arity = "0..1", paramLabel = "COLLECTION", description = "Required without --keys.")
  @Nullable String collection;

  @Option(names = "--id", paramLabel = "ID", description = "Only this document.")
  @Nullable String id;

  @Option(names = "--filter", paramLabel = "JSON", description = "Such as {\"status\":\"paid\"}")
  @Nullable String filter;

  @Option(
      names = "--where",
      paramLabel = "JSON",
      description = "Such as [{\"field\":\"total\",\"op\":\">\",\"value\":9}]")
  @Nullable String where;

  @Option(
      names = "--sort",
      paramLabel = "FIELD[:desc]",
      description = "With --limit, follow the first documents in this order.")
  @Nullable String sort;

  @Option(names = "--limit", paramLabel = "N", description = "From 1 to 1000.")
  @Nullable Integer limit;

  @Option(names = "--keys", description = "Follow the key feed, which is that of the home scope.")
  boolean keys;

  @Option(names = "--prefix", paramLabel = "TEXT", description = "Only keys that begin so.")
  @Nullable String prefix;

  @Option(
      names = "--from",
      paramLabel = "head|oldest",
      description = "Where to start in the feed. Default: head")
  @Nullable Start from;

  @Mixin ServerOptions server;

  @Spec private CommandSpec spec;

  @Override
  public Integer call() throws IOException {
    if (keys) {
      require(
          Stream.of(collection, id, filter, where, sort, limit).allMatch(Objects::isNull),
          "--keys takes no collection and no query");
      require(
          !spec.commandLine().getParseResult().hasMatchedOption("--scope"),
          "--keys takes no --scope: only the home scope has a feed");
    } else {
      require(collection != null, "name a collection, or pass --keys");
      require(prefix == null && from == null, "--prefix and --from need --keys");
      require((sort == null) == (limit == null), "--sort and --limit come together");
      require(id == null || sort == null, "--id cannot be sorted");
    }
    Watch.run(this);
    return 0;
  }

  void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new ParameterException(spec.commandLine(), otherwise);
    }
  }
}
