package dev.graphmill.engine;

import dev.graphmill.rewrite.driver.Stage;
import java.util.Arrays;
import java.util.List;

/**
 * The passes that a user chose, looked up in the registries.
 *
 * @param typed the value of {@code --passes}: pass and preset names, joined by commas
 */
public record Pipeline(String typed, List<Stage> stages) {
  /** Throws a {@link UsageException} for a name that is neither a preset nor a pass. */
  public static Pipeline parse(String typed) {
    return new Pipeline(typed, Presets.stagesOf(typed));
  }

  /** The passes and presets, as they were named. */
  List<String> names() {
    return Arrays.stream(typed.split(",", -1)).map(String::strip).toList();
  }
}
