package dev.graphmill.job;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.schemas.UsageException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The text of a manifest. */
final class ManifestCsv {
  private static final String SAMPLES = "samples";
  private static final String TRAFFIC = "requests_per_second";

  /** One row, with its line in the file. Its samples are a file's path, or empty. */
  record Row(
      long line,
      String path,
      Endpoints endpoints,
      String samples,
      @Nullable Double requestsPerSecond) {}

  private ManifestCsv() {}

  /** The location only words the errors. */
  static List<Row> rows(String location, String text) {
    return sheet(location).rows(text).stream().map(cells -> row(location, cells)).toList();
  }

  static UsageException fault(String location, long line, String problem) {
    return sheet(location).fault(line, problem);
  }

  private static Spreadsheet sheet(String location) {
    return new Spreadsheet(
        "manifest " + location,
        List.of("path", "inputs", "outputs"),
        List.of(SAMPLES, TRAFFIC),
        null,
        "Quote a list of names: \"a,b\"");
  }

  private static Row row(String location, Spreadsheet.Row cells) {
    if (cells.get("path").isEmpty()) {
      throw fault(location, cells.line(), "has no path");
    }
    Endpoints endpoints = new Endpoints(names(cells.get("inputs")), names(cells.get("outputs")));
    String traffic = cells.get(TRAFFIC);
    if (!traffic.matches("|\\d{0,12}\\.?\\d{1,20}([eE][-+]?0?\\d)?")) {
      throw fault(
          location,
          cells.line(),
          "has '"
              + traffic
              + "' as "
              + TRAFFIC
              + ". Write a number such as 1200 or 0.5, with no comma");
    }
    return new Row(
        cells.line(),
        cells.get("path"),
        endpoints,
        cells.get(SAMPLES),
        traffic.isEmpty() ? null : Double.valueOf(traffic));
  }

  private static List<String> names(String cell) {
    return Stream.of(cell.split("[,;\\h\\v]+")).filter(name -> !name.isEmpty()).toList();
  }
}
