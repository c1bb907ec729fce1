package dev.graphmill.facts.shape;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Graph;
import dev.graphmill.testing.GraphText;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShapeFaultsTest {
  private static final String KEEPS_HANDLE =
      """
      e = Enter(small, frame_name=f); m = Merge(e, n); s = Switch(m, go); n = NextIteration(s:1)
      """;

  private static final String SWAPS_HANDLE =
      """
      e2 = Enter(small, frame_name=f); m2 = Merge(e2, n2); s2 = Switch(m2, go)
      other = Enter(large, frame_name=f, is_constant=true); n2 = NextIteration(other, ^s2)
      out = Exit(s2); value = ReadVariableOp(out); y = AddV2(value, [1.0,2.0,3.0])
      """;

  @ParameterizedTest
  @ValueSource(strings = {KEEPS_HANDLE + SWAPS_HANDLE, SWAPS_HANDLE + KEEPS_HANDLE})
  void loopThatSwapsItsHandleIsNotLikeOneThatKeepsIt(String loops) {
    Graph graph =
        GraphText.graph(
            """
            small = VarHandleOp(shape=[2], shared_name=a); large = VarHandleOp(shape=[3], shared_name=b)
            p = Placeholder(dtype=bool); again = Enter(p, frame_name=f, is_constant=true); go = LoopCond(again)
            """
                + loops);
    assertThat(ShapeFaults.atImport(graph.top())).isEmpty();
  }
}
