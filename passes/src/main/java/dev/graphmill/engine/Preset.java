package dev.graphmill.engine;

import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.driver.PassManager;
import dev.graphmill.rewrite.driver.Stage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline with a name.
 *
 * @param basis the preset that this one extends or varies, which its description refers to
 * @param stages all that it runs, including what it has from its basis
 */
public record Preset(String name, String summary, @Nullable Preset basis, List<Stage> stages) {
  /** A preset that runs this one, and then some more passes once. */
  Preset then(String newName, String newSummary, List<Pass> more) {
    List<Stage> all = new ArrayList<>(stages);
    all.add(new Stage(more, false));
    return new Preset(newName, newSummary, this, List.copyOf(all));
  }

  /** The rounds of this preset, with some more passes at the end of each. */
  Stage repeatedWith(List<Pass> more) {
    return new Stage(Stream.concat(stages.get(0).passes().stream(), more.stream()).toList(), true);
  }

  /** What it runs, as a phrase such as "`inference`, then quantize-weights, once". */
  public String describeStages() {
    if (basis == null) {
      return stages.isEmpty() ? "no pass" : describe(stages);
    }
    if (Collections.indexOfSubList(stages, basis.stages) == 0) {
      return "`"
          + basis.name
          + "`, then "
          + describe(stages.subList(basis.stages.size(), stages.size()));
    }
    List<Pass> dropped = basis.passesNotIn(this);
    return "`"
        + basis.name
        + "`"
        + (dropped.isEmpty() ? "" : " without " + names(dropped))
        + (stages.size() == 1
            ? ", with these in each round as well: "
            : " several times over, with these among its passes: ")
        + names(passesNotIn(basis));
  }

  private List<Pass> passesNotIn(Preset other) {
    List<Pass> passes = new ArrayList<>(new PassManager(stages).passes());
    passes.removeAll(new PassManager(other.stages).passes());
    return passes;
  }

  private static String describe(List<Stage> stages) {
    return stages.stream()
        .map(
            stage ->
                names(stage.passes())
                    + (stage.repeats() ? ", in rounds until nothing changes" : ", once"))
        .collect(Collectors.joining(", then "));
  }

  private static String names(List<Pass> passes) {
    return passes.stream().map(pass -> pass.info().name()).collect(Collectors.joining(", "));
  }
}
