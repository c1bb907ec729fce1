package dev.graphmill.io.formats;

import dev.graphmill.io.Companions;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.WarmupLog;
import java.io.IOException;
import java.util.Map;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** What a SavedModel's folder holds besides its graph. */
final class SavedModelCompanions implements Companions {
  private static final String CHECKPOINT = "variables/variables";

  /** By the first step of the path. */
  private static final Map<String, Role> ROLES =
      Map.of(
          "variables",
          Role.INPUT,
          "assets",
          Role.INPUT,
          "assets.extra",
          Role.CARRIED,
          "debug",
          Role.CARRIED,
          "tfhub_module.pb",
          Role.CARRIED,
          "batching_params.pbtxt",
          Role.CARRIED,
          "policy_specs.pbtxt",
          Role.CARRIED,
          "collect_data_spec.pbtxt",
          Role.CARRIED,
          "keras_metadata.pb",
          Role.OBJECTS,
          "fingerprint.pb",
          Role.DIGEST);

  @Override
  public @Nullable Role roleOf(String relative) {
    if (relative.startsWith(CHECKPOINT + ".")) {
      return Role.CHECKPOINT;
    }
    if (relative.equals(WarmupLog.FILE)) {
      return Role.WARMUP;
    }
    int slash = relative.indexOf('/');
    Role role = ROLES.get(slash < 0 ? relative : relative.substring(0, slash));
    return role == null && slash < 0 && isLoose(relative) ? Role.LOOSE : role;
  }

  /** Hidden files are left behind, and another graph is a model of its own. */
  private static boolean isLoose(String name) {
    return !name.startsWith(".") && (!Formats.promisesGraph(name) || Neighbours.hasUsualName(name));
  }

  @Override
  public SortedMap<String, Long> in(ModelFolder folder) throws IOException {
    SortedMap<String, Long> files = folder.files(name -> roleOf(name) != null, ROLES::containsKey);
    files.entrySet().removeIf(file -> file.getValue() < 0 && roleOf(file.getKey()) == Role.LOOSE);
    return files;
  }

  @Override
  public String checkpointPrefix() {
    return CHECKPOINT;
  }

  @Override
  public boolean ownFolder() {
    return true;
  }
}
