package dev.graphmill.job;

import com.univocity.parsers.common.TextParsingException;
import com.univocity.parsers.csv.CsvParser;
import com.univocity.parsers.csv.CsvParserSettings;
import dev.graphmill.protect.Endpoints;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.storage.ListedFile;
import dev.graphmill.storage.Locations;
import dev.graphmill.storage.Selection;
import dev.graphmill.storage.Storage;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A CSV file of {@code path,inputs,outputs} rows, which says what callers feed and fetch. */
final class Manifest {
  private static final List<String> COLUMNS = List.of("path", "inputs", "outputs");
  private static final List<Character> DELIMITERS = List.of(',', ';', '\t', '|');

  /** One row, with its line in the file. */
  record Row(long line, String path, Endpoints endpoints) {}

  private final String location;
  private final List<Row> rows = new ArrayList<>();

  static Manifest read(Storage storage, String typed) throws IOException {
    String location = storage.locate(typed);
    return new Manifest(location, storage.readText(location));
  }

  Manifest(String location, String text) {
    this.location = location;
    // Spreadsheets choose the delimiter by locale. The right one is the one that shows the header.
    for (char delimiter : DELIMITERS) {
      if (parse(text, delimiter)) {
        return;
      }
    }
    throw new UsageException(
        "The manifest "
            + location
            + " needs a header row with the columns path, inputs and outputs.");
  }

  private boolean parse(String text, char delimiter) {
    CsvParserSettings settings = new CsvParserSettings();
    settings.getFormat().setDelimiter(delimiter);
    settings.getFormat().setLineSeparator("\n");
    settings.setCommentProcessingEnabled(false);
    settings.setMaxCharsPerColumn(-1);
    settings.setNullValue("");
    settings.setEmptyValue("");
    CsvParser parser = new CsvParser(settings);
    parser.beginParsing(new StringReader(text.replaceAll("\r\n?", "\n")));
    List<String> header = null;
    try {
      for (String[] raw = parser.parseNext(); raw != null; raw = parser.parseNext()) {
        List<String> cells =
            Stream.of(raw).map(cell -> cell.replaceAll("^\\h+|\\h+$", "")).toList();
        List<String> lowered = cells.stream().map(cell -> cell.toLowerCase(Locale.ROOT)).toList();
        if (lowered.containsAll(COLUMNS)) {
          header = checkedHeader(lowered);
        } else if (header != null && !String.join("", cells).isEmpty()) {
          rows.add(row(parser.getContext().currentLine(), header, cells));
        }
      }
    } catch (TextParsingException e) {
      if (header != null) {
        throw fault(e.getLineIndex() + 1, "is not valid CSV");
      }
    }
    if (header != null && text.chars().filter(next -> next == '"').count() % 2 == 1) {
      throw new UsageException("The manifest " + location + " has a quote that is not closed.");
    }
    return header != null;
  }

  private List<String> checkedHeader(List<String> header) {
    for (String column : COLUMNS) {
      if (header.indexOf(column) != header.lastIndexOf(column)) {
        throw new UsageException(
            "The manifest " + location + " has two columns named " + column + ".");
      }
    }
    return header;
  }

  private Row row(long line, List<String> header, List<String> cells) {
    Map<String, String> byColumn = new HashMap<>();
    for (int index = 0; index < cells.size(); index++) {
      String column = index < header.size() ? header.get(index) : "";
      // A cell under no name, just after a list of names, is more likely a part of that list.
      if (column.isEmpty() && index > header.indexOf("path") && !cells.get(index).isEmpty()) {
        throw fault(line, "has more cells than the header. Quote a list of names: \"a,b\"");
      }
      byColumn.put(column, cells.get(index));
    }
    String path = byColumn.getOrDefault("path", "");
    if (path.isEmpty()) {
      throw fault(line, "has no path");
    }
    return new Row(
        line,
        path,
        new Endpoints(
            names(byColumn.getOrDefault("inputs", "")),
            names(byColumn.getOrDefault("outputs", ""))));
  }

  private static List<String> names(String cell) {
    return Stream.of(cell.split("[,;\\h\\v]+")).filter(name -> !name.isEmpty()).toList();
  }

  private UsageException fault(long line, String problem) {
    return new UsageException(
        "Line " + line + " of the manifest " + location + " " + problem + ".");
  }

  List<Row> rows() {
    return rows;
  }

  /**
   * Finds each row's file: under the inputs' folder, beside the manifest, or from the working
   * folder. A row that matches none is added to the files, as a fault.
   */
  TreeMap<String, Endpoints> match(Storage storage, Selection selection, List<ListedFile> files)
      throws IOException {
    Map<String, String> locationByName = new HashMap<>();
    for (ListedFile file : files) {
      locationByName.put(file.location(), file.location());
      if (file.folderState() != null) {
        locationByName.put(Locations.parent(file.location()), file.location());
      }
    }
    TreeMap<String, Endpoints> byPath = new TreeMap<>();
    for (Row row : rows) {
      String path = find(storage, selection, row.path(), locationByName);
      if (path == null) {
        String detail =
            "Line %d of the manifest names %s, which is not among the inputs"
                .formatted(row.line(), row.path());
        files.add(ListedFile.faulty(location, ErrorCode.MANIFEST_UNMATCHED, detail));
      } else if (!byPath.computeIfAbsent(path, unused -> row.endpoints()).equals(row.endpoints())) {
        throw fault(row.line(), "names " + row.path() + " again, with other inputs or outputs");
      }
    }
    return byPath;
  }

  private @Nullable String find(
      Storage storage, Selection selection, String typed, Map<String, String> locationByName)
      throws IOException {
    List<String> candidates = new ArrayList<>();
    for (String path : new LinkedHashSet<>(List.of(typed, typed.replace('\\', '/')))) {
      if (!path.startsWith("/") && !Storage.hasScheme(path)) {
        if (!selection.base().isEmpty()) {
          candidates.add(Locations.child(selection.base(), path));
        }
        candidates.add(Locations.child(Locations.parent(location), path));
      }
      candidates.add(path);
    }
    for (String candidate : candidates) {
      String path = storage.locate(candidate);
      int inside = path.indexOf(Locations.INSIDE);
      if (locationByName.containsKey(path)) {
        return locationByName.get(path);
      }
      if (inside > 0 && locationByName.containsKey(path.substring(0, inside))) {
        return path;
      }
    }
    return null;
  }
}
