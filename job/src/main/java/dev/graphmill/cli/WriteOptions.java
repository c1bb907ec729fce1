package dev.graphmill.cli;

import picocli.CommandLine.Option;

/** The flags with which the commands that write models give up one of their safe defaults. */
final class WriteOptions {
  @Option(
      names = "--allow-unverified",
      order = 70,
      description =
          "Write a rewrite even if --verify could not run it. Default: write its original.")
  boolean allowUnverified;

  @Option(
      names = "--follow-links",
      order = 71,
      description = "Also copy files through symbolic links that lead outside the inputs.")
  boolean followLinks;

  @Option(
      names = "--overwrite",
      order = 72,
      description = "Replace a file that is in the way, even if Graphmill did not write it.")
  boolean overwrite;
}
