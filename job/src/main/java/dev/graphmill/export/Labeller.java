package dev.graphmill.export;

import dev.graphmill.io.mlir.Islands;
import dev.graphmill.storage.FolderState;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.Warehouse;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/**
 * Says what the record is to say of each item of one export.
 *
 * @param origins see {@link Exported.Label}
 * @param form the encoding, and any option that changes how it is written
 * @param settings the hash of the run's code and options, which decide what a new checkpoint holds
 */
record Labeller(List<String> origins, String settings, String form) implements Serializable {
  static Labeller of(Warehouse warehouse, RunManifest run, ExportRequest request) {
    RunManifest.InputRecord inputs = run.request().inputs();
    List<String> origins =
        Stream.of(warehouse.runsFolder(), inputs == null ? "" : inputs.base())
            .filter(location -> !location.isEmpty())
            .map(FolderState::hash)
            .toList();
    String islands = request.islands() == Islands.MERGED ? Islands.MERGED.label() : "";
    return new Labeller(origins, run.request().settings(), request.encoding() + islands);
  }

  Exported.Label labelOf(ExportItem item) {
    String input =
        FolderState.hash(item.sha256() + FolderState.loadedPart(item.file().folderState()));
    String made =
        item.version() == ExportItem.Version.REWRITTEN
            ? item.file().optimizedSha256() + settings
            : "";
    return new Exported.Label(
        item.source(),
        item.version() != ExportItem.Version.COPY,
        origins,
        input,
        FolderState.hash(input + made + form + item.file().folderState()));
  }
}
