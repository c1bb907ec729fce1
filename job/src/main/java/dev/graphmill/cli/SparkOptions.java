package dev.graphmill.cli;

import dev.graphmill.job.Cluster;
import dev.graphmill.schemas.UsageException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where Spark runs, and how it reaches storage. */
final class SparkOptions {
  @Option(
      names = "--master",
      paramLabel = "URL",
      order = 90,
      description = "A Spark master, such as spark://host:7077. Default: embedded, on every core.")
  @Nullable String master;

  @Option(
      names = "--conf",
      paramLabel = "KEY=VALUE",
      order = 91,
      description = "A Spark setting. Hadoop's take the prefix spark.hadoop.")
  Map<String, String> settings = new LinkedHashMap<>();

  @Option(
      names = "--jars",
      paramLabel = "JAR",
      split = ",",
      order = 92,
      description = "Storage connectors to add, here and on the executors.")
  List<String> jars = new ArrayList<>();

  Cluster cluster(String command) {
    for (String jar : jars) {
      if (!Files.isRegularFile(Path.of(jar))) {
        throw new UsageException("--jars names " + jar + ", which is not a file.");
      }
    }
    return new Cluster(command, master, settings, jars);
  }
}
