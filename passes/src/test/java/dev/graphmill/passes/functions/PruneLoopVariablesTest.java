package dev.graphmill.passes.functions;

import static dev.graphmill.testing.PassAssert.assertPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Graph;
import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;

class PruneLoopVariablesTest {
  private static String loop(String nextB) {
    return "def test(i: int32, a: float, b: float) { c = Less(i, 3); return c }; "
        + "def step(i: int32, a: float, b: float) { j = AddV2(i, 1); p = Abs(a); q = "
        + nextB
        + "; return j, p, q }; "
        + "x = Placeholder(); w = While(0, x, x, cond=test, body=step); ";
  }

  private static PassAssert on(String graph) {
    return assertPass(new PruneLoopVariables()).on(graph).fetching("y");
  }

  @Test
  void unreadVariableGoes() {
    Graph after = on(loop("Neg(b)") + "y = Identity(w:2)").leaves("Abs=0");
    assertThat(after.function("step").signature().getInputArgCount()).isEqualTo(2);
  }

  @Test
  void variableThatAnotherReadsStays() {
    on(loop("Sub(b, a)") + "y = Identity(w:2)").changesNothing();
  }

  @Test
  void fetchedLoopKeepsItsOutputs() {
    on(loop("Neg(b)")).fetching("w:2").changesNothing();
  }

  @Test
  void loopThatIsPassedAVariableOfAnotherDeviceIsLeftAlone() {
    on("""
        def test(i: int32, a: float, spare: bool, v: resource) { c = Less(i, 2); return c }
        def step(i: int32, a: float, spare: bool, v: resource) {
          j = AddV2(i, 1); p = Neg(a); r = ReadVariableOp(v, ^p, dtype=float); return j, p, spare, v, ^r }
        x = Placeholder(); v = VarHandleOp(dtype=float, shape=[], shared_name=v) @"/device:CPU:1"
        w = While(0, x, false, v, cond=test, body=step, _lower_using_switch_merge=true); y = Neg(w:1)
        """)
        .declines("other-device");
  }
}
