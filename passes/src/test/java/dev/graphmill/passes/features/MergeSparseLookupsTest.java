package dev.graphmill.passes.features;

import static dev.graphmill.testing.PassAssert.assertPasses;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.graphmill.tensor.Tensor;
import dev.graphmill.testing.PassAssert;
import dev.graphmill.testing.TensorFlowOracle;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;

class MergeSparseLookupsTest {
  private static PassAssert on(String graph, String... features) {
    PassAssert check =
        assertPasses("merge-sparse-lookups,prune-dead-nodes").on(graph).fetching("y");
    IntStream.range(0, 3)
        .forEach(index -> check.feeding("x" + index, features[index % features.length]));
    return check;
  }

  private static PassAssert on(String graph) {
    return on(
        graph, "int64[3,2]{3,3,0,0,-1,2}", "int64[3,1]{0,4,0}", "int64[3,3]{5,0,1,-2,-2,0,0,0,0}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Sum", "Mean", "SqrtN"})
  void missingRepeatedAndNegativeIdsKeepTheirMeaning(String combiner) {
    on(Columns.three(combiner))
        .leaves("SparseFillEmptyRows=0, SparseSegment" + combiner + "WithNumSegments=1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"int64[2,2]{0}", "int64[2,0]", "int64[0,2]", "int64[1,1]{-1}"})
  void requestsWithoutAnyIdAreAnswered(String feature) {
    on(Columns.three("Mean"), feature).leaves("SparseFillEmptyRows=0");
  }

  @Test
  void featuresMayHaveDifferentNumbersOfRows() {
    on(
            Columns.three("Sum").replace("y2, 1)", "y2, 0)"),
            "int64[1,2]{1,2}",
            "int64[3,1]{0,4,0}",
            "int64[2,1]{5,0}")
        .leaves("SparseFillEmptyRows=0");
  }

  @Test
  void idOutsideItsOwnTableStillFails() {
    GraphDef merged = on(Columns.three("Sum")).leaves("SparseFillEmptyRows=0").toProto();
    Tensor four = Tensor.ofLongs(DataType.DT_INT64, new long[] {1, 1}, 4);
    assertThatThrownBy(
            () ->
                TensorFlowOracle.run(
                    merged, Map.of("x0", four, "x1", four, "x2", four), List.of(), List.of("y")))
        .hasMessageContaining("out of range");
  }

  @Test
  void indicesThatMayBeOutOfOrderStay() {
    on(Columns.three("Sum")
            .replace("a1 = GatherV2(at1,", "back = ReverseV2(at1, [0]); a1 = GatherV2(back,"))
        .leaves("SparseFillEmptyRows=3");
  }

  @Test
  void shapeOfAnotherFeatureStays() {
    on(Columns.three("Sum").replace("s1 = Shape(x1", "s1 = Shape(x0"))
        .leaves("SparseFillEmptyRows=3");
  }

  @Test
  void otherThresholdStays() {
    on(Columns.three("Sum").replace("(ids1, int64[]{0})", "(ids1, int64[]{5})"))
        .leaves("SparseFillEmptyRows=3");
  }

  @Test
  void tableThatIsAlsoReadStays() {
    on(Columns.three("Sum").replace("float[5,2]", "table")
            + "; table = Const(float[5,2]); more = Neg(table)")
        .fetching("y", "more")
        .leaves("SparseFillEmptyRows=3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"g1", "c1", "z1"})
  void tableWhoseRowsAreAlsoReadIsNotStoredTwice(String inner) {
    on(Columns.three("Sum") + "; more = Neg(" + inner + ")")
        .fetching("y", "more")
        .leaves("SparseFillEmptyRows=3");
    on(Columns.three("Sum")).fetching("y", inner).leaves("SparseFillEmptyRows=3");
  }

  @Test
  void defaultIdOutsideTheTableStillFails() {
    GraphDef after =
        on(Columns.three("Sum").replace("b1, s1, int64[]{0})", "b1, s1, int64[]{5})"))
            .withoutTensorFlow()
            .result()
            .toProto();
    Tensor none = Tensor.ofLongs(DataType.DT_INT64, new long[] {1, 1}, 0);
    assertThatThrownBy(
            () ->
                TensorFlowOracle.run(
                    after, Map.of("x0", none, "x1", none, "x2", none), List.of(), List.of("y")))
        .hasMessageContaining("is not in [0, 5)");
  }
}
