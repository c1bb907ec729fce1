package dev.graphmill.job;

import dev.graphmill.protect.Endpoints;
import dev.graphmill.storage.FolderState;
import dev.graphmill.storage.ListedFile;
import dev.graphmill.storage.Locations;
import dev.graphmill.storage.Opener;
import dev.graphmill.warehouse.Warehouse;
import java.io.Serializable;
import java.util.Map;
import java.util.TreeMap;

/**
 * What every task of a run knows.
 *
 * @param endpoints the manifest's rows, by the path of the model
 */
record RunContext(
    Warehouse warehouse,
    String runId,
    Opener opener,
    Recipe recipe,
    TreeMap<String, Endpoints> endpoints)
    implements Serializable {
  /** The manifest's rows for the members of a container. */
  Map<String, Endpoints> endpointsInside(String location) {
    return endpoints.subMap(location + Locations.INSIDE, location + "!0");
  }

  /** Changes when anything about a file does that its rows depend on, the recipe aside. */
  String stamp(ListedFile file) {
    String location = file.location();
    return FolderState.hash(
        String.join(
            "\0",
            opener.selection().relative(location),
            FolderState.version(file.entry()),
            String.valueOf(file.folderState()),
            String.valueOf(endpoints.get(location)),
            String.valueOf(endpointsInside(location))));
  }
}
