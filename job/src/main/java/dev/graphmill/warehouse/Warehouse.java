package dev.graphmill.warehouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.schemas.Table;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.storage.Entry;
import dev.graphmill.storage.Locations;
import dev.graphmill.storage.Storage;
import dev.graphmill.storage.Store;
import dev.graphmill.tables.rewrites.OptimizedRow;
import dev.graphmill.tables.rewrites.OptimizedWeightRow;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A folder of runs: {@code runs/<run_id>/<table>/*.parquet}, each with its {@code run.json}. */
public record Warehouse(Storage storage, String location) implements Serializable {
  static final String MANIFEST = "run.json";
  public static final Pattern RUN_ID = Pattern.compile("\\d{8}T\\d{9}Z-[0-9a-f]{6}");

  /** The warehouse that a user named, which must have a folder of runs. */
  public static Warehouse open(Storage storage, String typed) throws IOException {
    Warehouse warehouse = new Warehouse(storage, storage.locate(typed));
    if (warehouse.store().stat(warehouse.runsFolder()) == null) {
      throw new FileNotFoundException(
          "There is no warehouse at " + typed + ". Make one with `graphmill scan INPUT --out`.");
    }
    return warehouse;
  }

  public Store store() {
    return storage.at(location);
  }

  public String runsFolder() {
    return Locations.child(location, "runs");
  }

  /** A location under {@code runs/}. */
  public String resolve(String... steps) {
    return Locations.child(runsFolder(), String.join("/", steps));
  }

  /** The ids of all runs, finished or not, oldest first. */
  public List<String> runIds() throws IOException {
    if (store().stat(runsFolder()) == null) {
      return List.of();
    }
    return store().list(runsFolder()).stream()
        // A folder that could not be examined is still a run, which other runs may depend on.
        .filter(entry -> entry.kind() != Entry.Kind.FILE && RUN_ID.matcher(entry.name()).matches())
        .map(Entry::name)
        .sorted()
        .toList();
  }

  /**
   * The run's manifest, or null if it has not finished.
   *
   * @throws RunManifest.Unusable if it cannot be understood, or was there and is lost
   */
  public @Nullable RunManifest manifest(String runId) throws IOException {
    String file = resolve(runId, MANIFEST);
    try {
      return read(file);
    } catch (FileNotFoundException | NoSuchFileException e) {
      // Some of Hadoop's file systems report any failed look-up this way, so ask the folder too.
      List<String> names = namesIn(runId);
      if (names.contains(MANIFEST)) {
        return read(file);
      }
      // A run has its lease until the manifest is written, even if it is killed.
      if (names.contains(RunWriter.LEASE) || List.of(RunWriter.ATTEMPTS).containsAll(names)) {
        return null;
      }
      throw new RunManifest.Unusable(file + " is missing, although that run had finished.", false);
    }
  }

  private RunManifest read(String file) throws IOException {
    try (InputStream in = store().open(file)) {
      return RunManifest.parse(file, new String(in.readAllBytes(), UTF_8));
    }
  }

  private List<String> namesIn(String... folder) throws IOException {
    return entriesIn(folder).stream().map(Entry::name).toList();
  }

  /** What a folder under {@code runs/} holds; nothing if it is gone. */
  List<Entry> entriesIn(String... folder) throws IOException {
    try {
      return store().list(resolve(folder));
    } catch (FileNotFoundException | NoSuchFileException e) {
      return List.of();
    }
  }

  /** The finished runs, oldest first. All must be usable. */
  public List<RunManifest> runs() throws IOException {
    List<String> unusable = new ArrayList<>();
    List<RunManifest> runs = runs(unusable::add);
    if (!unusable.isEmpty()) {
      throw new IOException(unusable.get(0));
    }
    return runs;
  }

  /** The same, leaving out with a warning those whose manifest is unusable. */
  public List<RunManifest> runs(Consumer<String> warn) throws IOException {
    List<RunManifest> runs = new ArrayList<>();
    for (String runId : runIds()) {
      try {
        RunManifest run = manifest(runId);
        if (run != null) {
          runs.add(run);
        }
      } catch (RunManifest.Unusable e) {
        warn.accept(e.getMessage() + " That run is left out.");
      }
    }
    return runs;
  }

  /** What to do about a run that is passed over in the search for the newest. */
  public interface PassedOver {
    void unusable(RunManifest.Unusable fault) throws IOException;
  }

  public @Nullable RunManifest newest(Predicate<RunManifest> wanted, PassedOver passedOver)
      throws IOException {
    List<String> ids = runIds();
    for (int index = ids.size() - 1; index >= 0; index--) {
      String id = ids.get(index);
      try {
        RunManifest run = manifest(id);
        if (run != null && wanted.test(run)) {
          return run;
        }

      } catch (RunManifest.Unusable e) {
        passedOver.unusable(e);
      }
    }
    return null;
  }

  /** The run with this id or, with none, the newest. */
  public RunManifest run(@Nullable String runId) throws IOException {
    if (runId == null) {
      RunManifest newest =
          newest(
              run -> true,
              fault -> {
                throw fault;
              });
      if (newest == null) {
        throw new FileNotFoundException(location + " has no finished run.");
      }
      return newest;
    }
    boolean wellFormed = RUN_ID.matcher(runId).matches();
    RunManifest run = wellFormed ? manifest(runId) : null;
    if (run == null) {
      throw new UsageException(
          "There is no finished run '%s'%s. `graphmill runs` lists the runs."
              .formatted(runId, wellFormed ? ": " + resolve(runId, MANIFEST) + " is missing" : ""));
    }
    return run;
  }

  /**
   * The manifest goes first, so that a half-deleted run is never taken for a whole one. A lease
   * goes last, so that it is not taken for one that has lost its manifest.
   */
  void delete(String runId) throws IOException {
    if (store().stat(resolve(runId, MANIFEST)) != null) {
      store().move(resolve(runId, MANIFEST), resolve(runId, RunWriter.LEASE));
    }
    for (Entry entry : entriesIn(runId)) {
      if (!entry.name().equals(RunWriter.LEASE)) {
        store().delete(entry.location());
      }
    }
    store().delete(resolve(runId));
  }

  /** The Parquet files of one table of a run, by name. They have not been checked. */
  public List<Part> parts(String runId, Table<?> table) throws IOException {
    RunManifest run = manifest(runId);
    if (run == null) {
      throw Part.fault(resolve(runId, MANIFEST) + " is missing.");
    }
    List<RunManifest.PartRecord> recorded = run.contents().parts();
    if (recorded != null) {
      return recorded.stream()
          .filter(part -> part.file().startsWith(table.name() + "/"))
          .map(part -> new Part(resolve(runId, part.file()), part.bytes(), part))
          .toList();
    }
    // With no list of parts, only the first is known to have been written.
    String first = resolve(runId, table.name(), PartWriter.nameOf(0));
    Map<String, Part> found = new TreeMap<>(Map.of(first, new Part(first, 0, null)));
    for (Entry file : entriesIn(runId, table.name())) {
      if (file.name().endsWith(".parquet")) {
        found.put(file.location(), new Part(file.location(), file.size(), null));
      }
    }
    return List.copyOf(found.values());
  }

  /** The parts of {@code optimized} that a run can refer to, by {@code files.optimized_file}. */
  public Map<String, Part> optimizedParts(RunManifest run) throws IOException {
    return byOptimizedFile(run, OptimizedRow.OPTIMIZED);
  }

  /**
   * The same for {@code optimized_weights}, which has a part only where a model got a checkpoint.
   */
  public Map<String, Part> optimizedWeightParts(RunManifest run) throws IOException {
    return run.header().formatVersion() < RunManifest.FIRST_WITH_WEIGHTS
        ? Map.of()
        : byOptimizedFile(run, OptimizedWeightRow.OPTIMIZED_WEIGHTS);
  }

  private Map<String, Part> byOptimizedFile(RunManifest run, Table<?> table) throws IOException {
    Map<String, Part> parts = new TreeMap<>();
    for (String holder :
        Stream.concat(Stream.of(run.runId()), run.contents().refersTo().stream()).toList()) {
      for (Part part : parts(holder, table)) {
        parts.put(holder + "/" + OptimizedRow.OPTIMIZED.name() + "/" + part.name(), part);
      }
    }
    return parts;
  }

  /** Checks and reads all of one table of a run, in this process. */
  public <R extends Record> void forEachRow(String runId, Table<R> table, Consumer<R> action)
      throws IOException {
    for (Part part : parts(runId, table)) {
      forEachRow(part, table, action);
    }
  }

  /** Checks and reads one part of a table. */
  public <R extends Record> void forEachRow(Part part, Table<R> table, Consumer<R> action)
      throws IOException {
    String damage = part.damage(storage);
    if (damage != null) {
      throw Part.fault(damage);
    }
    TableReader.forEach(storage, part.location(), table, action);
  }
}
