package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.cli.Main;
import dev.graphmill.engine.Tables;
import dev.graphmill.schemas.Table;
import dev.graphmill.storage.Locations;
import dev.graphmill.storage.Storage;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/** Runs commands in this process, and reads what they wrote. */
final class Runs {
  static final Storage LOCAL = new Storage(Map.of());

  private Runs() {}

  static String graphmill(Object... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status =
        Main.run(
            new PrintWriter(out),
            new PrintWriter(err),
            Program.words(arguments).toArray(String[]::new));
    assertThat(status).as(err.toString()).isZero();
    return out.toString();
  }

  static Warehouse warehouse(Path folder) {
    return new Warehouse(LOCAL, folder.toString());
  }

  /** A table of the newest run, by column name. */
  static <R extends Record> List<Map<String, Object>> rows(Warehouse warehouse, Table<R> table)
      throws IOException {
    List<Map<String, Object>> all = new ArrayList<>();
    warehouse.forEachRow(warehouse.run(null).runId(), table, row -> all.add(table.byName(row)));
    return all;
  }

  /** Every row of the newest run, less what depends on where the inputs are and on the clock. */
  static List<String> snapshot(Warehouse warehouse, Object inputs) throws IOException {
    List<String> lines = new ArrayList<>();
    for (String table : warehouse.run(null).contents().tables()) {
      for (Map<String, Object> row : rows(warehouse, Tables.named(table))) {
        row.keySet()
            .removeAll(List.of("modified", "nanos", "stamp", "folder_state", "optimized_file"));
        row.computeIfPresent("content", (column, bytes) -> bytes.hashCode());
        lines.add(table + row.toString().replace(inputs + "/", ""));
      }
    }
    Collections.sort(lines);
    return lines;
  }

  static void assertSameTables(List<String> actual, List<String> expected) {
    Set<String> wanted = new HashSet<>(expected);
    assertThat(actual.stream().filter(line -> !wanted.contains(line)).limit(5)).isEmpty();
    assertThat(actual.size()).isEqualTo(expected.size());
    assertThat(actual.equals(expected)).as("no row is repeated in place of another").isTrue();
  }

  /** The files under a folder, without the records of exports. */
  static List<String> tree(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .filter(Files::isRegularFile)
          .map(file -> folder.relativize(file).toString())
          .filter(file -> !file.contains(Locations.EXPORT_RECORD))
          .sorted()
          .toList();
    }
  }

  /** Copies of one example, enough for several tasks. */
  static Path fleet(Path folder, int graphs) throws IOException {
    Files.createDirectories(folder);
    for (int number = 0; number < graphs; number++) {
      Files.copy(Site.EXAMPLES.resolve("while_loop.pb"), folder.resolve(number + ".pb"));
    }
    return folder;
  }

  /** The examples, also as a zip and a tar.gz file, and a file that gives an error. */
  static Path mixedModels(Path folder) throws Exception {
    PathUtils.copyDirectory(Site.EXAMPLES, folder);
    Program.output(
        Site.EXAMPLES, Map.of(), "tar", "czf", folder.resolve("tarred.tar.gz"), "regressor");
    Program.output(
        Site.EXAMPLES, Map.of(), "jar", "cfM", folder.resolve("zipped.zip"), "regressor");
    Files.createFile(folder.resolve("empty.pb"));
    return folder;
  }

  static void assertSameFiles(Path actual, Path expected) throws IOException {
    assertThat(tree(actual)).isNotEmpty().isEqualTo(tree(expected));
    for (String file : tree(expected)) {
      assertThat(actual.resolve(file)).hasSameBinaryContentAs(expected.resolve(file));
    }
  }
}
