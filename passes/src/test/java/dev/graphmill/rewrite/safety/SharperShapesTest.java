package dev.graphmill.rewrite.safety;

import static dev.graphmill.testing.PassAssert.assertPasses;

import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SharperShapesTest {
  /** TensorFlow's importer cannot tell that {@code flat} has 6 columns. */
  private static final String FLAT =
      "x = Placeholder(shape=[?,2,3]); s = Shape(x); g = GatherV2(s, [1,2], 0); w = Prod(g, 0);"
          + "t = Pack(-1, w); flat = Reshape(x, t); ";

  private static PassAssert on(String graph) {
    return assertPasses("default").on(graph).fetching("y");
  }

  private static PassAssert inUntakenBranch(String op) {
    return on(FLAT
            + "p = Placeholder(dtype=bool, shape=[]); b = Switch(flat, p); e = Identity(b:1); m = "
            + op
            + "; y = Merge(b:0, m)")
        .feeding("p", "false");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "MatMul(e, float[4,2])",
        "AddV2(e, float[4])",
        "AddN(e, float[1,4])",
        "BiasAdd(e, float[4])",
        "ConcatV2(e, float[1,4], 0)",
        "Slice(e, [0,0], [-1,7])",
        "Split(1, e, num_split=4)",
        "Squeeze(e, squeeze_dims=[1])",
        "Unpack(e, axis=1, num=4)",
        "TopKV2(e, 7)",
        "BroadcastTo(e, [2,4])",
        "EnsureShape(e, shape=[?,4])",
        "Cross(e, e)"
      })
  void opThatDoesNotFitStillImports(String op) {
    inUntakenBranch(op).leaves("Prod=1");
  }

  @Test
  void opThatFitsCostsNothing() {
    inUntakenBranch("MatMul(e, float[6,2])").leaves("Prod=0");
  }

  @Test
  void staleAnnotationStillImports() {
    on(FLAT + "y = Relu(flat, _output_shapes=[[?,4]])").leaves("Prod=1");
  }

  @Test
  void staleAnnotationOnAnotherInputStillImports() {
    on(FLAT
            + "p = Placeholder(shape=[?,?]); r = Relu(p, _output_shapes=[[?,4]]); y = AddV2(flat, r)")
        .withoutTensorFlow()
        .leaves("Prod=1");
  }

  @Test
  void trueAnnotationCostsNothing() {
    on(FLAT + "y = Relu(flat, _output_shapes=[[?,6]])").leaves("Prod=0");
  }

  @Test
  void nothingIsSharpenedBeforeAFeed() {
    on(FLAT + "h = Relu(flat); y = Neg(h)").feeding("h", "float[2,4]").leaves("Prod=1");
  }

  @Test
  void otherPartsOfSuchAGraphAre() {
    on(FLAT + "a = Abs(x); h = Relu(a); y = Neg(h)")
        .feeding("h", "float[2,4]")
        .fetching("y", "flat")
        .leaves("Prod=0");
  }

  private static final String FLATTEN =
      "def f(x: float) { "
          + FLAT.replace(
              "x = Placeholder(shape=[?,2,3]); s = Shape(x)",
              "e = EnsureShape(x, shape=[?,2,3]); s = Shape(e)")
          + " return flat }; x = Placeholder(shape=[?,2,3]); a = PartitionedCall(x, f=f); b = PartitionedCall(x, f=f, ^a); ";

  @Test
  void shapeThatIsSharpenedInAFunctionShowsInItsCallers() {
    on(FLATTEN + "y = Relu(a, _output_shapes=[[?,4]])").fetching("y", "b").leaves("Prod=1");
  }

  @Test
  void functionBeforeAFeedIsNotSharpened() {
    on(FLATTEN + "h = Relu(a); y = Neg(h)")
        .feeding("h", "float[2,4]")
        .fetching("y", "b")
        .leaves("Prod=1");
  }

  @Test
  void inliningABranchShowsNoMisfit() {
    on("def f(a: float) { b = Neg(a); return b }; def g(a: float) { return a }; x = Placeholder(shape=[2,6]);"
            + "c = If(true, x, then_branch=f, else_branch=g); y = Relu(c, _output_shapes=[[2,4]])")
        .leaves("If=1");
  }
}
