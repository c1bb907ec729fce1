package dev.graphmill.engine;

import dev.graphmill.rewrite.PassManager;
import dev.graphmill.rewrite.Stage;
import java.util.List;

/** A named pipeline. */
public record Preset(String name, String summary, List<Stage> stages) {
  /** The passes, each once, in order of first run. */
  public List<String> passNames() {
    return new PassManager(stages).passes().stream().map(pass -> pass.info().name()).toList();
  }
}
