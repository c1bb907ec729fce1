package dev.graphmill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.job.Cluster;
import dev.graphmill.job.Product;
import dev.graphmill.job.YarnApplication;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.storage.Retries;
import dev.graphmill.storage.Secrets;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.output.TeeWriter;
import org.apache.commons.lang3.exception.ExceptionUtils;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The command line. It is also the main class under spark-submit. */
@Command(
    name = "graphmill",
    description =
        "Audit a fleet of TensorFlow models, re-optimize them, and query their ops with SQL.",
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT,
    sortOptions = false,
    usageHelpWidth = 100,
    synopsisSubcommandLabel = "COMMAND",
    abbreviateSynopsis = true,
    footerHeading = "%nExamples:%n",
    footer = {
      "  graphmill optimize models/ --out warehouse",
      "  graphmill sql warehouse --named top-ops",
      "  graphmill inspect model.pb"
    })
public final class Main {
  static final int FAILED = 1;
  static final int WRONG_USAGE = 2;

  private static final List<Class<?>> COMMANDS =
      List.of(
          ScanCommand.class,
          OptimizeCommand.class,
          AuditCommand.class,
          SqlCommand.class,
          ExportCommand.class,
          ReportCommand.class,
          RunsCommand.class,
          InspectCommand.class,
          ViewCommand.class,
          RewriteCommand.class,
          DiffCommand.class,
          PassesCommand.class,
          InstallTensorFlowCommand.class);

  private Main() {}

  public static void main(String[] arguments) {
    // Not System.out, which hides a failed write from checkError.
    OutputStream stdout = new FileOutputStream(FileDescriptor.out);
    PrintWriter out = new PrintWriter(stdout, false, UTF_8);
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    if (Cluster.isYarnDriver()) {
      runOnYarn(out, err, arguments);
      return;
    }
    int status = run(out, err, arguments);
    // A cluster manager takes any System.exit in its driver for a failure.
    if (status != 0 || Product.launcherJar() != null) {
      System.exit(status);
    }
  }

  private static void runOnYarn(PrintWriter out, PrintWriter err, String[] arguments) {
    StringWriter said = new StringWriter();
    PrintWriter both = new PrintWriter(new TeeWriter(err, said), true);
    try {
      YarnApplication.run(
          arguments.length == 0 ? "" : arguments[0],
          () -> {
            int status = run(out, both, arguments);
            return status == 0
                ? Optional.empty()
                : Optional.of("Exit code " + status + ". " + said);
          });
    } catch (IOException | InterruptedException e) {
      System.exit(report(e, err));
    }
  }

  /**
   * Runs one command in this process, and returns its exit status. If Spark is already running
   * here, the command uses it and leaves it running.
   */
  public static int run(PrintWriter out, PrintWriter err, String... arguments) {
    return run(commandLine(arguments.length == 0 ? "" : arguments[0]), out, err, arguments);
  }

  static int run(CommandLine line, PrintWriter out, PrintWriter err, String[] arguments) {
    line.setOut(out).setErr(err);
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    int status;
    try {
      status = line.execute(arguments);
    } finally {
      Thread.currentThread().setContextClassLoader(loader); // --jars replaces it.
    }
    if (out.checkError() && status == 0) {
      err.println("graphmill: could not write all of the output.");
      return FAILED;
    }
    return status;
  }

  /**
   * Registers only the wanted command, if it exists, since picocli takes time to inspect each one.
   */
  static CommandLine commandLine(String wanted) {
    List<Class<?>> named =
        COMMANDS.stream()
            .filter(type -> type.getAnnotation(Command.class).name().equals(wanted))
            .toList();
    CommandLine line = new CommandLine(new Main());
    line.getCommandSpec().version("graphmill " + Product.version());
    (named.isEmpty() ? COMMANDS : named).forEach(line::addSubcommand);
    return line.setCaseInsensitiveEnumValuesAllowed(true)
        .setExpandAtFiles(false)
        .setParameterExceptionHandler(Main::refuse)
        .setExecutionExceptionHandler((fault, command, unused) -> report(fault, command.getErr()));
  }

  private static int refuse(CommandLine.ParameterException fault, String[] unused) {
    CommandLine command = fault.getCommandLine();
    PrintWriter err = command.getErr();
    err.println("graphmill: " + Secrets.removeFromArgument(String.valueOf(fault.getMessage())));
    if (command.getParent() == null
        && !CommandLine.UnmatchedArgumentException.printSuggestions(fault, err)) {
      command.usage(err);
    } else {
      err.println("See `" + command.getCommandSpec().qualifiedName() + " --help`.");
    }
    return WRONG_USAGE;
  }

  static int report(Exception fault, PrintWriter err) {
    if (System.getenv("GRAPHMILL_DEBUG") != null) {
      err.print(Secrets.remove(ExceptionUtils.getStackTrace(fault)));
    }
    err.println("graphmill: " + Secrets.remove(describe(fault)));
    return fault instanceof UsageException ? WRONG_USAGE : FAILED;
  }

  /** The cause, without the layers that Spark wraps a task's failure in. */
  private static String describe(Throwable fault) {
    Throwable last = fault;
    for (Throwable cause = fault; cause != null; cause = cause.getCause()) {
      last = cause;
      if (cause instanceof UsageException
          || String.valueOf(cause.getMessage()).matches("(?s)\\[[A-Z_.]+\\] .*")
              && cause.getCause() == null) {
        return String.valueOf(cause.getMessage());
      }
      if (cause instanceof GraphException named) {
        return "[" + named.code() + "] " + Text.printable(named.getMessage());
      }
      if (cause instanceof IOException io) {
        String message = Retries.describe(io);
        return message.contains("No space left")
            ? "The disk is full (" + message + "). Free some space and run again."
            : message;
      }
    }
    return last.toString().lines().findFirst().orElse("") + " (GRAPHMILL_DEBUG=1 shows the trace)";
  }
}
