package dev.graphmill.engine;

import dev.graphmill.cleanup.FoldIdentity;
import dev.graphmill.cleanup.MergeEqualNodes;
import dev.graphmill.cleanup.PruneDeadNodes;
import dev.graphmill.cleanup.PruneFunctions;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.schemas.UsageException;
import java.util.List;

/** The registry of passes. A new pass is one line here. */
public final class Passes {
  private static final List<Pass> ALL =
      List.of(
          new PruneDeadNodes(), new PruneFunctions(), new FoldIdentity(), new MergeEqualNodes());

  private Passes() {}

  public static List<Pass> all() {
    return ALL;
  }

  public static Pass named(String name) {
    for (Pass pass : ALL) {
      if (pass.info().name().equals(name)) {
        return pass;
      }
    }
    throw new UsageException(
        "There is no pass or preset '" + name + "'. `graphmill passes` lists them.");
  }
}
