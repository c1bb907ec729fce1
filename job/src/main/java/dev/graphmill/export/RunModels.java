package dev.graphmill.export;

import static java.util.Objects.requireNonNull;

import dev.graphmill.io.formats.SavedModelFormat;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.ErrorRow;
import dev.graphmill.schemas.FileRow;
import dev.graphmill.schemas.Table;
import dev.graphmill.storage.Archive;
import dev.graphmill.tables.rewrites.RewriteRow;
import dev.graphmill.tables.scan.GraphSummary;
import dev.graphmill.warehouse.Part;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a run's tables say about its files. It is read on the driver, and holds no graph. */
final class RunModels {
  private final List<FileRow> files = new ArrayList<>();
  private final List<FileRow> models = new ArrayList<>();
  private final Map<String, String> hashes = new HashMap<>();
  private final Set<String> guessed = new HashSet<>();
  private final Set<String> unverified = new HashSet<>();
  private final Set<String> notRun = new HashSet<>();
  private final Map<String, ErrorCode> unread = new HashMap<>();

  RunModels(Warehouse warehouse, RunManifest run) throws IOException {
    warehouse.forEachRow(run.runId(), FileRow.FILES, files::add);
    files.stream().filter(file -> file.optimizedFile() != null).forEach(models::add);
    List<RewriteRow> rewrites = new ArrayList<>();
    warehouse.forEachRow(run.runId(), RewriteRow.REWRITES, rewrites::add);
    rewrites.stream()
        .filter(RewriteRow::isUnverified)
        .forEach(row -> unverified.add(row.graph().path()));
    rewrites.stream()
        .filter(RewriteRow::escapedVerifying)
        .forEach(row -> notRun.add(row.graph().path()));
    rewrites.stream()
        .filter(RewriteRow::restsOnGuessedOutputs)
        .forEach(row -> guessed.add(row.graph().path()));
    warehouse.forEachRow(
        run.runId(), GraphSummary.GRAPHS, row -> hashes.put(row.graph().path(), row.sha256()));

    Map<String, ErrorCode> faults = new HashMap<>();
    warehouse.forEachRow(
        run.runId(),
        ErrorRow.ERRORS,
        error -> {
          if (error.graphIndex() == null && error.code() != ErrorCode.MANIFEST_UNMATCHED) {
            faults.put(error.path(), error.code());
          }
        });
    files.stream()
        .filter(file -> file.optimizedFile() == null && faults.containsKey(file.path()))
        .forEach(
            file -> {
              ErrorCode fault = requireNonNull(faults.get(file.path()));
              unread.put(file.relativePath(), fault);
              unread.put(Archive.folderFor(file.relativePath()), fault);
            });
    // A run that lists no parts can only be checked against its totals.
    requireCount(warehouse, run, FileRow.FILES, models.size(), "optimized_files");
    requireCount(warehouse, run, RewriteRow.REWRITES, rewrites.size(), "graphs");
    requireCount(warehouse, run, GraphSummary.GRAPHS, hashes.size(), "graph_files");

    // Early releases rewrote the graphs among a SavedModel's assets.
    Set<String> paths = files.stream().map(FileRow::path).collect(Collectors.toSet());
    models.removeIf(
        model ->
            SavedModelFormat.possibleOwnersOf(model.path()).stream().anyMatch(paths::contains));
  }

  private static void requireCount(
      Warehouse warehouse, RunManifest run, Table<?> table, long found, String total)
      throws IOException {
    if (run.contents().parts() == null && found < run.count(total)) {
      throw Part.fault(
          "A Parquet file is missing from " + warehouse.resolve(run.runId(), table.name()) + ".");
    }
  }

  List<FileRow> files() {
    return files;
  }

  /** The files whose rewrite the run has stored. */
  List<FileRow> models() {
    return models;
  }

  /**
   * Why the run could not read the file at this relative path, or a folder or archive that holds
   * it.
   */
  @Nullable ErrorCode faultOf(String source) {
    for (String path = source; ; path = path.substring(0, Math.max(0, path.lastIndexOf('/')))) {
      ErrorCode fault = unread.get(path);
      if (fault != null || path.isEmpty()) {
        return fault;
      }
    }
  }

  /** A model as it is to be written, at its own relative path. */
  ExportItem item(FileRow model, boolean chosen, ExportRequest.Unverified policy) {
    String path = model.path();
    boolean isUnverified = chosen && unverified.contains(path);
    boolean rewritten =
        chosen
            && switch (policy) {
              case WRITE -> true;
              case WRITE_UNLESS_TRIED -> !notRun.contains(path);
              case KEEP_ORIGINAL -> !isUnverified;
            };
    return new ExportItem(
        model,
        rewritten ? ExportItem.Version.REWRITTEN : ExportItem.Version.ORIGINAL,
        ModelWriter.Place.of(model.relativePath()),
        hashes.getOrDefault(path, ""),
        guessed.contains(path),
        isUnverified);
  }
}
