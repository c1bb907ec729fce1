package dev.graphmill.integration.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A command to time.
 *
 * @param before what to do before each run, untimed
 * @param runsOnce whether it takes too long to repeat
 */
record Contender(String name, List<String> command, Step before, boolean runsOnce) {
  static final String HEAP = "2g";

  /** A preparation. */
  interface Step {
    void run() throws IOException;
  }

  static Contender of(String name, Object... command) {
    return new Contender(name, Stream.of(command).map(String::valueOf).toList(), () -> {}, false);
  }

  static Contender graphmill(String name, Object... arguments) {
    return of(name, arguments).under("./graphmill");
  }

  static Contender java(String name, Class<?> main, Object... arguments) {
    return of(name, arguments)
        .under(
            "java",
            "-Xmx" + HEAP,
            "-XX:+UseParallelGC",
            "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path"),
            main.getName());
  }

  /** The same, as the arguments of another command. */
  Contender under(String... outer) {
    List<String> whole = Stream.concat(Stream.of(outer), command.stream()).toList();
    return new Contender(name, whole, before, runsOnce);
  }

  Contender onOneCore() {
    return of("the same, on one core", command.toArray()).under("taskset", "-c", "0");
  }

  /** A command of the launcher, with none of the launcher's JVM flags. */
  Contender submittedBy(String sparkSubmit) {
    return of("the same, under spark-submit", command.stream().skip(1).toArray())
        .under(
            sparkSubmit,
            "--master",
            "local[*]",
            "--driver-memory",
            HEAP,
            "job/target/graphmill-spark.jar")
        .under("env", "PYSPARK_PYTHON=" + pythonBeside(sparkSubmit));
  }

  /** The spark-submit of a Python environment finds Spark by asking that environment's Python. */
  private static String pythonBeside(String program) {
    return Stream.of(System.getenv("PATH").split(":"))
        .map(folder -> program.contains("/") ? Path.of(program) : Path.of(folder, program))
        .filter(Files::exists)
        .findFirst()
        .map(found -> found.resolveSibling("python3"))
        .filter(Files::exists)
        .map(Path::toString)
        .orElse("python3");
  }

  Contender after(Step preparation) {
    return new Contender(name, command, preparation, runsOnce);
  }

  Contender once() {
    return new Contender(name, command, before, true);
  }
}
