package dev.graphmill.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Names a warehouse and one of its runs. */
final class RunOptions {
  @Parameters(
      index = "0",
      paramLabel = "WAREHOUSE",
      description = "The folder that a job's --out named.")
  String warehouse;

  @Option(
      names = "--run",
      paramLabel = "ID",
      order = 30,
      description = "The run to use. Default: the newest.")
  @Nullable String runId;
}
