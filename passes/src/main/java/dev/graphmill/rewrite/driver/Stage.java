package dev.graphmill.rewrite.driver;

import dev.graphmill.rewrite.Pass;
import java.util.List;

/** Passes that run in order: once, or round after round until none changes the graph. */
public record Stage(List<Pass> passes, boolean repeats) {
  public static Stage once(Pass pass) {
    return new Stage(List.of(pass), false);
  }
}
