package dev.graphmill.integration.bench;

import dev.graphmill.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Runs contenders in turns, so that they share any noise, and prints the medians as Markdown. */
record Race(Path work, int repeats) {
  private static final Map<String, String> ENVIRONMENT =
      Map.of(
          "GRAPHMILL_JAVA_OPTS", "-Xmx" + Contender.HEAP,
          "PYTHONDONTWRITEBYTECODE", "1",
          "SPARK_LOCAL_IP", "127.0.0.1");

  /** Where a contender writes. It is removed before each run. */
  Path out() {
    return work.resolve("out");
  }

  void compare(String title, List<Contender> field) throws IOException, InterruptedException {
    Map<Contender, List<ProcessCost>> runs = new LinkedHashMap<>();
    for (int round = 0; round < repeats; round++) {
      for (Contender contender : field) {
        if (round == 0 || !contender.runsOnce()) {
          runs.computeIfAbsent(contender, unused -> new ArrayList<>()).add(measure(contender));
        }
      }
    }
    System.out.printf(
        "%n| %s | Seconds | Against the first row | Peak memory |%n|---|--:|--:|--:|%n", title);
    double first = ProcessCost.median(runs.values().iterator().next()).seconds();
    runs.forEach(
        (contender, measured) -> {
          ProcessCost median = ProcessCost.median(measured);
          System.out.printf(
              Locale.ROOT,
              "| %s | %.2f | %.2fx | %d MB |%n",
              contender.name(),
              median.seconds(),
              median.seconds() / first,
              median.peakBytes() / 1_000_000);
        });
  }

  ProcessCost measure(Contender contender) throws IOException, InterruptedException {
    delete(out());
    contender.before().run();
    return ProcessCost.of(contender.command(), ENVIRONMENT, work.resolve("last.log"));
  }

  static void delete(Path tree) throws IOException {
    String location = tree.toAbsolutePath().toString();
    new Storage(Map.of()).at(location).delete(location);
  }
}
