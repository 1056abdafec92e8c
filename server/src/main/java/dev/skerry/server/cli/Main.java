package dev.skerry.server.cli;

import dev.skerry.engine.Failure;
import dev.skerry.engine.store.StoreException;
import dev.skerry.server.ops.Version;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code skerry} command. */
@Command(
    name = "skerry",
    description = "An application's whole data layer in one server.",
    versionProvider = Main.class,
    scope = ScopeType.INHERIT,
    subcommands = {ServeCommand.class, CallCommand.class, WatchCommand.class})
public final class Main implements CommandLine.IVersionProvider {
  // The names of picocli's standard help options are variables, and interpolation is off.
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help and exit.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      scope = ScopeType.INHERIT,
      description = "Print the version and exit.")
  boolean version;

  public static void main(String[] arguments) {
    System.exit(commandLine(System.getenv()).execute(arguments));
  }

  static CommandLine commandLine(Map<String, String> environment) {
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setInterpolateVariables(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setDefaultValueProvider(argument -> variableFor(argument, environment))
        .setParameterExceptionHandler((mistake, _) -> explainUsage(mistake))
        .setExecutionExceptionHandler(Main::explainFailure);
  }

  @Override
  public String[] getVersion() {
    return new String[] {"skerry " + Version.CURRENT};
  }

  /** {@code --feed-retention} is also {@code SKERRY_FEED_RETENTION}. */
  private static @Nullable String variableFor(ArgSpec argument, Map<String, String> environment) {
    if (!(argument instanceof OptionSpec option) || option.usageHelp() || option.versionHelp()) {
      return null;
    }
    var name = option.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT);
    var value = environment.get("SKERRY_" + name);
    return value == null || value.isEmpty() ? null : value;
  }

  private static int explainUsage(ParameterException mistake) {
    var command = mistake.getCommandLine();
    command.getErr().println("skerry: " + mistake.getMessage());
    command.getErr().println("See " + command.getCommandSpec().qualifiedName() + " --help");
    return CommandLine.ExitCode.USAGE;
  }

  private static int explainFailure(Exception thrown, CommandLine command, ParseResult ignored)
      throws Exception {
    var message =
        switch (thrown) {
          // Its message is often only the path.
          case FileSystemException _ -> "cannot use the data folder: " + thrown;
          case IOException _, StoreException _, Failure _ -> thrown.getMessage();
          default -> throw thrown;
        };
    command.getErr().println("skerry: " + message);
    return CommandLine.ExitCode.SOFTWARE;
  }
}
