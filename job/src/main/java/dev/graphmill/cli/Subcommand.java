package dev.graphmill.cli;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Spec;

/** A command with its two streams: results go out, and all else to the error stream. */
abstract class Subcommand implements Callable<Integer> {
  @Spec CommandLine.Model.CommandSpec spec;

  PrintWriter out() {
    return spec.commandLine().getOut();
  }

  PrintWriter err() {
    return spec.commandLine().getErr();
  }

  void warn(String message) {
    out().flush();
    err().println("Warning: " + Text.printable(message));
  }
}
