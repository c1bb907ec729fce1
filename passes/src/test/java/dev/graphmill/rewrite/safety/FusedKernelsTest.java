package dev.graphmill.rewrite.safety;

import static dev.graphmill.testing.PassAssert.assertPasses;

import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;

class FusedKernelsTest {
  private static final String STRIDES = "strides=[1,1,1,1]";
  private static final String GROUPED =
      "x = Placeholder(shape=[1,4,4,4]); c = Conv2D(x, float[2,2,2,4], padding=VALID, "
          + STRIDES
          + "); ";

  private static PassAssert on(String graph) {
    return assertPasses("inference").on(graph).fetching("y");
  }

  @Test
  void groupedConvolutionGetsNoBias() {
    on(GROUPED + "y = AddV2(c, float[4])").declines("fused-kernel");
  }

  @Test
  void convolutionOfUnknownChannelsMayBeGrouped() {
    on(GROUPED.replace("[1,4,4,4]", "[1,4,4,?]") + "y = AddV2(c, float[4])")
        .declines("fused-kernel");
  }

  @Test
  void plainConvolutionGetsOne() {
    on(GROUPED.replace("[1,4,4,4]", "[1,4,4,2]") + "y = AddV2(c, float[4])").leaves("BiasAdd=1");
  }

  @Test
  void whatStandsBeforeTheBiasStays() {
    on(GROUPED + "k = CheckNumerics(c, message=m); y = BiasAdd(k, float[4])")
        .declines("fused-kernel");
  }

  @Test
  void controlEdgeThatHoldsThemApartStays() {
    on(GROUPED + "a = Abs(x); y = BiasAdd(c, float[4], ^a)").declines("fused-kernel");
  }

  @Test
  void whatFollowsAnActivationIsFree() {
    on(GROUPED + "r = Relu(c); k = CheckNumerics(r, message=m); y = BiasAdd(k, float[4])")
        .leaves("CheckNumerics=0");
  }

  @Test
  void depthwiseConvolutionNeverPadsExplicitly() {
    on("x = Placeholder(shape=[1,4,4,2]); p = Pad(x, int32[4,2]{0,0,1,0,1,0,0,0});"
            + "y = DepthwiseConv2dNative(p, float[2,2,2,1], padding=VALID, "
            + STRIDES
            + ")")
        .declines("fused-kernel");
  }

  @Test
  void imageThatMayBeEmptyIsPaddedFirst() {
    on("x = Placeholder(shape=[1,?,4,2]); p = Pad(x, int32[4,2]{0,0,1,1,1,1,0,0});"
            + "y = Conv2D(p, float[2,2,2,1], padding=VALID, "
            + STRIDES
            + ")")
        .declines("fused-kernel");
  }

  @Test
  void productOverNoElementsStaysApartFromItsBias() {
    on("x = Placeholder(shape=[2,0]); m = MatMul(x, float[0,3]); k = CheckNumerics(m, message=m); y = BiasAdd(k, float[3])")
        .declines("fused-kernel");
  }

  @Test
  void functionThatEndsInSuchAnOpIsNotInlined() {
    on("def f(a: float) { c = Conv2D(a, float[2,2,2,4], padding=VALID, "
            + STRIDES
            + "); return c };"
            + "x = Placeholder(shape=[1,4,4,4]); c = PartitionedCall(x, f=f); y = BiasAdd(c, float[4])")
        .declines("fused-kernel");
  }

  @Test
  void biasOfZerosIsNoSignThatTheFusedKernelWorks() {
    assertPasses("inference")
        .on(
            "x = Placeholder(shape=[?,?,3,?]); c = Conv2D(x, float[1,2,1,4], padding=SAME, "
                + STRIDES
                + "); b = BiasAdd(c, float[4]{0.0}); y = Sub(b, float[4])")
        .feeding("x", "float[2,1,3,2]")
        .fetching("y")
        .leaves("Sub=1");
  }
}
