package dev.graphmill.passes.serve;

import static dev.graphmill.testing.PassAssert.assertPasses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Body;
import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;

class HoistSlicesTest {
  private static final String BLOCK =
      """
      x = Placeholder(shape=[?,?,3]); s = Shape(x); flat = Reshape(x, [-1,3]); m = MatMul(flat, float[3,3]); b = BiasAdd(m, float[3])
      lead = Slice(s, [0], [2]); target = ConcatV2(lead, [3], 0); back = Reshape(b, target); sum = AddV2(back, x)
      mean = Mean(sum, [-1], keep_dims=true); d = Sub(sum, mean); last = Mul(d, float[3])
      y = StridedSlice(last, [0,0], [0,1], [1,1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
      """;

  private static PassAssert on(String graph) {
    return assertPasses("hoist-slices,prune-dead-nodes")
        .on(graph)
        .feeding("x", "float[2,4,3]")
        .fetching("y");
  }

  private static void assertNarrowed(PassAssert check) {
    Body after = check.leaves("MatMul=1, Mean=1").top();
    assertThat(after.find("m")).isEqualTo(Body.NONE);
  }

  @Test
  void firstAndLastStepAreComputedAlone() {
    assertNarrowed(on(BLOCK));
    assertNarrowed(on(BLOCK.replace("[0,0], [0,1]", "[0,-1], [0,0]")));
    assertNarrowed(on(BLOCK).feeding("x", "float[0,4,3]"));
  }

  @Test
  void operandMayHaveOneStepOrAll() {
    String added =
        BLOCK
            .replace("AddV2(back, x)", "AddV2(back, other); other = Placeholder(shape=[?,?,3])")
            .replace("[0,0], [0,1]", "[0,-1], [0,0]");
    assertNarrowed(on(added).feeding("other", "float[1,1,3]"));
    assertNarrowed(on(added).feeding("other", "float[1,4,3]"));
  }

  @Test
  void rowsThatWereRegroupedAreFoundAtRunTime() {
    assertNarrowed(
        on(
            BLOCK
                .replace("Slice(s, [0], [2])", "GatherV2(s, [1,0], 0)")
                .replace("AddV2(back, x)", "Tanh(back)")));
  }

  @Test
  void mixingOfStepsStopsIt() {
    on(BLOCK.replace("Mean(sum, [-1]", "Mean(sum, [1]")).changesNothing();
  }

  @Test
  void layerThatIsAlsoFetchedAndAMiddleStepStay() {
    on(BLOCK).fetching("y", "sum").changesNothing();
    on(BLOCK.replace("[0,0], [0,1]", "[0,2], [0,3]")).changesNothing();
  }

  @Test
  void productBehindRowsThatWereRegroupedStays() {
    on("""
        x = Placeholder(shape=[?,?,3]); flat = Reshape(x, [-1,3]); m = MatMul(flat, float[3,3])
        pairs = Reshape(m, [-1,2,3]); t = Tanh(pairs); again = Reshape(t, [-1,3]); fours = Reshape(again, [-1,4,3])
        y = StridedSlice(fours, [0,0], [0,1], [1,1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        """)
        .changesNothing();
  }

  @Test
  void productAfterRegroupedRowsIsNarrowedOnce() {
    on("""
        x = Placeholder(shape=[?,?,3]); flat = Reshape(x, [-1,3]); m = MatMul(flat, float[3,3])
        pairs = Reshape(m, [-1,2,3]); t = Tanh(pairs); again = Reshape(t, [-1,3]); top = MatMul(again, float[3,3])
        fours = Reshape(top, [-1,4,3])
        y = StridedSlice(fours, [0,0], [0,1], [1,1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        """)
        .leaves("MatMul=2, StridedSlice=2");
  }
}
