package dev.graphmill.passes.inference;

import static dev.graphmill.testing.PassAssert.assertPass;

import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FoldOutputScalesTest {
  private static final String GREY =
      "x = Placeholder(shape=[?,2,2,1]); c = Conv2D(x, float[1,1,1,2], padding=SAME, strides=[1,1,1,1]); b = BiasAdd(c, float[2]); m = Mul(b, float[2]);";

  private static final String CONV =
      "x = Placeholder(shape=[1,4,4,2]); c = Conv2D(x, float[3,3,2,4], strides=[1,1,1,1], padding=SAME); ";

  private static PassAssert on(String graph) {
    return assertPass(new FoldOutputScales()).on(graph).fetching("y");
  }

  @Test
  void arithmeticBecomesABias() {
    on(CONV + "a = Sub(c, float[4]); b = Mul(float[1,1,1,4], a); y = RealDiv(b, 2.0)")
        .leaves("Sub=0, Mul=0, RealDiv=0, BiasAdd=1");
  }

  @Test
  void transposedWeightsScaleByRow() {
    on("x = Placeholder(shape=[2,3]); m = MatMul(x, float[3,3], transpose_b=true); y = Mul(m, float[3])")
        .leaves("Mul=0");
  }

  @Test
  void scaleAlongAnotherAxisStays() {
    on(CONV + "y = Mul(c, float[4,1])").changesNothing();
  }

  @Test
  void scaleThatAddsAnAxisStays() {
    on(CONV + "y = Mul(c, float[1,1,1,1,4])").changesNothing();
  }

  @Test
  void infiniteScaleStays() {
    on(CONV + "y = RealDiv(c, 0.0)").changesNothing();
  }

  @Test
  void largeSharedWeightsAreNotCopied() {
    on("x = Placeholder(shape=[2,64]); w = Const(float[64,64]); a = MatMul(x, w); b = Mul(a, 2.0); y = MatMul(b, w)")
        .declines("weights-shared");
  }

  @Test
  void transposedWeightsNeedNotBeSquare() {
    on("x = Placeholder(shape=[2,3]); m = MatMul(x, float[5,3], transpose_b=true); y = Mul(m, float[5])")
        .leaves("Mul=0");
  }

  @Test
  void channelsMayComeFirst() {
    on("x = Placeholder(shape=[1,2,5,5]); c = Conv2D(x, float[3,3,2,4], strides=[1,1,1,1], padding=SAME, data_format=NCHW); y = Mul(c, float[4,1,1])")
        .withoutTensorFlow()
        .leaves("Mul=0");
  }

  @Test
  void scaleThatWidensAnEmptyDepthwiseResultStays() {
    assertPass(new FoldOutputScales())
        .on(
            "x = Placeholder(shape=[?,3,3,1]); c = DepthwiseConv2dNative(x, float[2,2,1,2], padding=SAME, strides=[1,1,1,1]); y = Mul(c, float[2])")
        .fetching("y")
        .declines("may-broadcast");
  }

  @Test
  void scaleThatWidensAnEmptyResultOfOneChannelStays() {
    assertPass(new FoldOutputScales())
        .on(GREY + "y = Relu(m)")
        .fetching("y")
        .declines("may-broadcast");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "r = Relu(m); y = Reshape(r, [-1,8])",
        "r = Relu(m); d = Conv2D(r, float[1,1,2,3], padding=SAME, strides=[1,1,1,1]); e = BiasAdd(d, float[3]); y = Mul(e, float[3])"
      })
  void scaleOfOneChannelIsFoldedIfAnEmptyBatchCannotTell(String rest) {
    assertPass(new FoldOutputScales()).on(GREY + rest).fetching("y").leaves("Mul=0");
  }

  @Test
  void flattenedResultOfAnEmptyBatchKeepsItsShape() {
    assertPass(new FoldOutputScales())
        .on(
            GREY
                + "r = Relu(m); p = MaxPool(r, ksize=[1,2,2,1], strides=[1,2,2,1], padding=VALID); y = Reshape(p, [-1,2])")
        .feeding("x", "float[0,2,2,1]")
        .fetching("y")
        .leaves("Mul=0");
  }
}
