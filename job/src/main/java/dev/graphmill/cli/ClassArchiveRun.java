package dev.graphmill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.file.PathUtils;

/**
 * Runs one command of each kind on the examples, to load the classes that real commands will need.
 * The launcher has the JVM save those classes in its class-data-sharing archive.
 */
final class ClassArchiveRun {
  private static final String EMBEDDED = "--master=local[*,3]";

  private ClassArchiveRun() {}

  /** The one argument is the folder of examples. */
  public static void main(String[] arguments) throws IOException {
    String examples = arguments[0];
    Path scratch = Files.createTempDirectory("graphmill-rehearsal");
    try {
      run("rewrite", examples + "/batch_norm.pbtxt", "-o", scratch + "/out.pb");
      run("audit", examples, "--out", scratch.toString(), EMBEDDED);
      run("optimize", examples, "--out", scratch.toString(), EMBEDDED);
      run("sql", scratch.toString(), "--named", "changes", EMBEDDED);
    } finally {
      PathUtils.deleteDirectory(scratch);
    }
    System.exit(0);
  }

  private static void run(String... command) {
    Main.run(
        new PrintWriter(Writer.nullWriter()), new PrintWriter(System.err, true, UTF_8), command);
  }
}
