package dev.graphmill.cli;

import dev.graphmill.schemas.UsageException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** More jars. The launcher has put them on the class path by the time that this is parsed. */
final class JarOptions {
  @Option(
      names = "--jars",
      paramLabel = "JAR",
      split = ",",
      order = 92,
      description =
          "Storage connectors, or your own passes and rules, to add here and on the executors.")
  private List<String> jars = new ArrayList<>();

  /** Throws a {@link UsageException} for one that is not there, which the JVM would ignore. */
  List<String> checked() {
    for (String jar : jars) {
      if (!Files.isRegularFile(Path.of(jar))) {
        throw new UsageException("--jars names " + jar + ", which is not a file.");
      }
    }
    return jars;
  }
}
