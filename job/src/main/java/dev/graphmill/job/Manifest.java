package dev.graphmill.job;

import dev.graphmill.engine.UnmatchedRow;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.job.ManifestCsv.Row;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.storage.ListedFile;
import dev.graphmill.storage.Locations;
import dev.graphmill.storage.Secrets;
import dev.graphmill.storage.Selection;
import dev.graphmill.storage.Storage;
import java.io.IOException;
import java.io.Serializable;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rows of {@code path,inputs,outputs}, which say what the callers of each model feed and fetch. */
record Manifest(String location, List<Row> rows) {
  /** What one row says of its model's callers. */
  record Callers(
      Endpoints endpoints, SampleFiles.@Nullable Loaded samples, @Nullable Double requestsPerSecond)
      implements Serializable {
    /** Part of a file's stamp, so it must change when the row or its sample requests do. */
    @Override
    public String toString() {
      return endpoints
          + (samples == null ? "" : samples.digest())
          + (requestsPerSecond == null ? "" : " " + requestsPerSecond);
    }
  }

  /**
   * The rows, by the paths of their models.
   *
   * @param unmatched the first row whose file is nowhere to be found
   */
  record Matched(TreeMap<String, Callers> byPath, @Nullable UnmatchedRow unmatched) {}

  static Manifest read(Storage storage, String typed) throws IOException {
    String location = storage.locate(typed);
    return new Manifest(location, ManifestCsv.rows(location, storage.readText(location)));
  }

  /**
   * Finds each row's file: under the inputs' folder, beside the manifest, or from the working
   * folder. A row that matches none is added to the files, as a fault.
   *
   * @param withSamples whether to read the files of the samples column
   */
  Matched match(Storage storage, Selection selection, List<ListedFile> files, boolean withSamples)
      throws IOException {
    Map<String, String> locationByName = new HashMap<>();
    for (ListedFile file : files) {
      locationByName.put(file.location(), file.location());
      if (file.folderState() != null) {
        locationByName.put(Locations.parent(file.location()), file.location());
      }
    }
    // Under its composed name too, unless that is another file's own.
    new TreeMap<>(locationByName)
        .forEach((name, file) -> locationByName.putIfAbsent(composed(name), file));
    TreeMap<String, Callers> byPath = new TreeMap<>();
    UnmatchedRow unmatched = null;
    SampleFiles sampleFiles = new SampleFiles(storage);
    for (Row row : rows) {
      String path = find(storage, selection, row.path(), locationByName);
      if (path == null) {
        String detail =
            "Line %d of the manifest names %s, which is not among the inputs"
                .formatted(row.line(), row.path());
        files.add(ListedFile.faulty(location, ErrorCode.MANIFEST_UNMATCHED, detail));
        if (unmatched == null && !isLeftOut(storage, selection, row.path())) {
          unmatched = new UnmatchedRow(Secrets.remove(row.path()), row.endpoints());
        }
        continue;
      }
      boolean sampled = withSamples && !row.samples().isEmpty();
      Callers callers =
          new Callers(
              row.endpoints(),
              sampled
                  ? sampleFiles.firstOf(
                      spellings(row.samples())
                          .flatMap(name -> candidates(selection, name).stream())
                          .toList())
                  : null,
              row.requestsPerSecond());
      if (!byPath.computeIfAbsent(path, unused -> callers).equals(callers)) {
        throw ManifestCsv.fault(
            location,
            row.line(),
            "names " + row.path() + " again, with other inputs or outputs or samples");
      }
    }
    return new Matched(byPath, unmatched);
  }

  /** Whether the path is right, and --include or --exclude has passed over its file. */
  private boolean isLeftOut(Storage storage, Selection selection, String typed) throws IOException {
    for (String candidate : candidates(selection, typed)) {
      String path = storage.locate(candidate);
      if (!selection.base().isEmpty()
          && Locations.isWithin(path, selection.base())
          && !selection.takes(path)
          && storage.at(path).stat(path) != null) {
        return true;
      }
    }
    return false;
  }

  /** The locations that a path in the manifest may stand for, in the order to try them. */
  private List<String> candidates(Selection selection, String typed) {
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
    return candidates;
  }

  private @Nullable String find(
      Storage storage, Selection selection, String typed, Map<String, String> locationByName)
      throws IOException {
    for (String candidate : candidates(selection, typed)) {
      String path = storage.locate(candidate);
      int inside = path.indexOf(Locations.INSIDE);
      String file = lookUp(path, locationByName);
      if (file != null) {
        return file;
      }
      String container = inside > 0 ? lookUp(path.substring(0, inside), locationByName) : null;
      if (container != null) {
        return container + path.substring(inside);
      }
    }
    return null;
  }

  private static @Nullable String lookUp(String name, Map<String, String> locationByName) {
    return locationByName.getOrDefault(name, locationByName.get(composed(name)));
  }

  private static String composed(String name) {
    return Normalizer.normalize(name, Normalizer.Form.NFC);
  }

  /**
   * A name as it is and in both Unicode forms: macOS writes an accent as a character of its own.
   */
  static Stream<String> spellings(String name) {
    return Stream.of(name, composed(name), Normalizer.normalize(name, Normalizer.Form.NFD))
        .distinct();
  }
}
