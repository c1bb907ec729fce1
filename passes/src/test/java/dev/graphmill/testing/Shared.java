package dev.graphmill.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assumptions;

/** The public corpus and cases, which live beside the project. */
public final class Shared {
  /** The columns of {@code expected/graphs.tsv} that are sums of those of {@code graphs}. */
  public static final List<String> COUNTS =
      List.of(
          "nodes",
          "functions",
          "function_nodes",
          "data_edges",
          "control_edges",
          "function_data_edges",
          "function_control_edges");

  private Shared() {}

  /** Skips the test when the folder is absent, except in CI, where that is a failure. */
  public static Path path(String relative) {
    Path shared = Path.of("../../shared").toAbsolutePath().normalize();
    if (System.getenv("CI") != null) {
      assertThat(shared).isDirectory();
    }
    Assumptions.assumeTrue(Files.isDirectory(shared), shared + " is absent");
    return shared.resolve(relative);
  }

  /** The rows of a tab-separated file, by the names in its header. */
  public static List<Map<String, String>> table(String relative) throws IOException {
    List<String> lines = Files.readAllLines(path(relative));
    String[] header = lines.get(0).split("\t", -1);
    List<Map<String, String>> rows = new ArrayList<>();
    for (String line : lines.subList(1, lines.size())) {
      String[] cells = line.split("\t", -1);
      rows.add(
          IntStream.range(0, cells.length)
              .boxed()
              .collect(Collectors.toMap(i -> header[i], i -> cells[i])));
    }
    return rows;
  }
}
