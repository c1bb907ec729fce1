package dev.graphmill.engine;

import dev.graphmill.rewrite.Stage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The pipelines that {@code --passes} knows by name. */
public final class Presets {
  private static final Stage DEFAULT =
      repeated("prune-dead-nodes", "prune-functions", "fold-identity", "merge-equal-nodes");

  private static final List<Preset> ALL =
      List.of(
          new Preset("none", "Runs nothing.", List.of()),
          new Preset(
              "default",
              "Keeps every result, without regrouping float arithmetic.",
              List.of(DEFAULT)));

  private Presets() {}

  public static List<Preset> all() {
    return ALL;
  }

  /** The stages of a list of pass and preset names, joined by commas. */
  public static List<Stage> stagesOf(String names) {
    List<Stage> stages = new ArrayList<>();
    for (String given : names.split(",", -1)) {
      String name = given.strip();
      stages.addAll(
          ALL.stream()
              .filter(preset -> preset.name().equals(name))
              .findFirst()
              .map(Preset::stages)
              .orElseGet(() -> List.of(once(name))));
    }
    return stages;
  }

  private static Stage repeated(String... passes) {
    return new Stage(Arrays.stream(passes).map(Passes::named).toList(), true);
  }

  private static Stage once(String... passes) {
    return new Stage(Arrays.stream(passes).map(Passes::named).toList(), false);
  }
}
