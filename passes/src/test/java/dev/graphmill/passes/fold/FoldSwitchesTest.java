package dev.graphmill.passes.fold;

import static dev.graphmill.testing.PassAssert.assertPass;
import static dev.graphmill.testing.PassAssert.assertPasses;

import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;

class FoldSwitchesTest {
  private static final String BRANCHES =
      "x = Placeholder(); s = Switch(x, p); a = Neg(s:0); b = Abs(s:1); ";

  private static PassAssert on(String graph) {
    return assertPass(new FoldSwitches()).on(graph).fetching("y");
  }

  @Test
  void deadBranchIsCutOff() {
    assertPasses("fold-switches,prune-dead-nodes,fold-identity")
        .on("p = Const(true); " + BRANCHES + "y = Merge(a, b)")
        .fetching("y")
        .produces("x = Placeholder(); b = Abs(x); y = Identity(b)");
  }

  @Test
  void mergeWhoseIndexIsReadStays() {
    on("p = Const(true); " + BRANCHES + "m = Merge(a, b); y = Identity(m:1)").leaves("Merge=1");
  }

  @Test
  void fedPredicateDecidesAtRunTime() {
    on("p = Const(true); " + BRANCHES + "y = Merge(a, b)").feeding("p", "false").changesNothing();
  }

  @Test
  void switchThatMayKeepSeededCallsFromBeingInlinedStays() {
    on("def draw(x: float) { s = Shape(x); r = RandomUniform(s, dtype=float, seed=1); return r };"
            + "p = Const(true); "
            + BRANCHES
            + "m = Merge(a, b); y = StatefulPartitionedCall(m, f=draw)")
        .declines("seeded-random-op");
  }
}
