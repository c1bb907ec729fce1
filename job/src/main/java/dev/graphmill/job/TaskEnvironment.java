package dev.graphmill.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.engine.UnmatchedRow;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.storage.Entry;
import dev.graphmill.storage.FolderState;
import dev.graphmill.storage.ListedFile;
import dev.graphmill.storage.Locations;
import dev.graphmill.storage.Opener;
import dev.graphmill.storage.Retries;
import dev.graphmill.storage.StoreProbes;
import dev.graphmill.verify.Samples;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.io.Serializable;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the driver sends to every task of a run, besides the task's own {@link Work}.
 *
 * @param callers the manifest's rows, by the path of the model
 * @param unmatched a row of the manifest whose file is nowhere to be found, if there is one
 * @param samples the {@code --samples} requests, for the models that have none in the manifest
 */
record TaskEnvironment(
    Warehouse warehouse,
    String runId,
    Opener opener,
    StoreProbes probes,
    PerFileSettings perFile,
    TreeMap<String, Manifest.Callers> callers,
    @Nullable UnmatchedRow unmatched,
    SampleFiles.@Nullable Loaded samples)
    implements Serializable {
  /** The manifest's rows for the members of a container. */
  Map<String, Manifest.Callers> callersInside(String location) {
    return callers.subMap(location + Locations.INSIDE, location + "!0");
  }

  /** How the manifest spells a path. The driver cannot see which form an archive's entries have. */
  String manifestPathOf(String path) {
    int inside = path.indexOf(Locations.INSIDE);
    if (inside < 0 || callers.isEmpty()) {
      return path;
    }
    return Manifest.spellings(path.substring(inside))
        .map(entry -> path.substring(0, inside) + entry)
        .filter(callers::containsKey)
        .findFirst()
        .orElse(path);
  }

  boolean hasRow(String path) {
    return callers.containsKey(manifestPathOf(path));
  }

  Endpoints endpointsOf(String path) {
    Manifest.Callers row = callers.get(manifestPathOf(path));
    return row == null ? perFile.endpoints() : row.endpoints();
  }

  @Nullable Samples samplesOf(String path) {
    SampleFiles.Loaded file = sampleFileOf(path);
    return file == null ? null : file.samples();
  }

  @Nullable Double requestsPerSecondOf(String path) {
    Manifest.Callers row = callers.get(manifestPathOf(path));
    return row == null ? null : row.requestsPerSecond();
  }

  private SampleFiles.@Nullable Loaded sampleFileOf(String path) {
    Manifest.Callers row = callers.get(manifestPathOf(path));
    return row == null || row.samples() == null ? samples : row.samples();
  }

  /**
   * A hash of all that a file's rows depend on, except what {@link SettingsHash} covers. After it
   * come the names of the files that were consulted, so that they can be looked at again.
   *
   * @param consulted files beside this one, as {@link WatchedSource} notes them
   */
  String stamp(ListedFile file, Set<String> consulted) throws IOException {
    String location = file.location();
    SampleFiles.Loaded requests = sampleFileOf(location);
    StringJoiner versions =
        new StringJoiner("\0")
            .add(opener.selection().relative(location))
            .add(FolderState.revision(file.entry()))
            .add(String.valueOf(file.folderState()))
            .add(String.valueOf(callers.get(location)))
            .add(String.valueOf(callersInside(location)))
            .add(String.valueOf(hasRow(location) ? null : unmatched))
            .add(requests == null ? "" : requests.digest());
    if (file.folderState() != null
        && file.entry().changedMicros() == 0
        && file.entry().etag().isEmpty()) {
      // This store tells only sizes and times, which a new checkpoint may share with the old.
      versions.add(Retries.run(() -> FolderState.hashOfContents(warehouse.storage(), location)));
    }
    StringBuilder names = new StringBuilder();
    for (String name : new TreeSet<>(consulted)) {
      String beside = Locations.child(Locations.parent(location), name);
      versions.add(Retries.run(() -> versionOf(beside)));
      names.append(' ').append(URLEncoder.encode(name, UTF_8));
    }
    return FolderState.hash(versions.toString()) + names;
  }

  private String versionOf(String location) throws IOException {
    Entry entry = warehouse.storage().at(location).stat(location);
    return entry == null ? "" : FolderState.revision(entry);
  }

  /** Whether rows with this stamp still hold for the file. */
  boolean isCurrent(@Nullable String stamp, ListedFile file) throws IOException {
    if (stamp == null) {
      return false;
    }
    Set<String> consulted =
        Stream.of(stamp.split(" "))
            .skip(1)
            .map(name -> URLDecoder.decode(name, UTF_8))
            .collect(Collectors.toSet());
    return stamp.equals(stamp(file, consulted));
  }
}
