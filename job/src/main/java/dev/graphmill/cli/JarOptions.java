package dev.graphmill.cli;

import dev.graphmill.schemas.UsageException;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The {@code --jars} flag: storage connectors and plugins. */
final class JarOptions {
  @Option(
      names = "--jars",
      paramLabel = "JAR",
      split = ",",
      order = 92,
      description =
          "Jars of storage connectors, or of your own passes and rules, for the driver and executors.")
  private List<String> jars = new ArrayList<>();

  private boolean loaded;

  /** Throws a {@link UsageException} for one that is not there, which the JVM would ignore. */
  List<String> checked() {
    for (String jar : jars) {
      if (!Files.isRegularFile(Path.of(jar))) {
        throw new UsageException("--jars names " + jar + ", which is not a file.");
      }
    }
    return jars;
  }

  /**
   * Makes the jars visible to this thread and those that it starts, as spark-submit does. Hadoop,
   * Spark and the plugin registries all look classes up through the context class loader. Call this
   * before anything lists passes or rules, since those lists are made once.
   */
  void load() {
    if (jars.isEmpty() || loaded) {
      return;
    }
    loaded = true;
    Thread thread = Thread.currentThread();
    URL[] urls = checked().stream().map(JarOptions::url).toArray(URL[]::new);
    // Never closed: Hadoop's shutdown hook still loads a connector's classes.
    thread.setContextClassLoader(new URLClassLoader(urls, thread.getContextClassLoader()));
  }

  private static URL url(String jar) {
    try {
      return Path.of(jar).toUri().toURL();
    } catch (MalformedURLException e) {
      throw new UncheckedIOException(e);
    }
  }
}
