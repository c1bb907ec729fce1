package dev.graphmill.rewrite.driver;

import static dev.graphmill.rewrite.driver.BarriersTest.WINDOW;
import static dev.graphmill.testing.PassAssert.assertPasses;

import dev.graphmill.graph.Graph;
import dev.graphmill.programs.Served;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.TensorFlowOracle;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.GraphDef;

/** Convolutions that are fused wrongly only for some sizes, groups or paddings. */
class BarriersAtConvolutionsTest {
  @Test
  void padOfAnImageThatMayBeEmptyIsFusedOnlyIfItWasBefore() {
    String graph =
        "x = Placeholder(shape=[?,2,2,1]); a = Abs(x); p = Pad(x, int32[4,2]{0,0,1,0,0,0,0,0}%s); y = Conv2D(p, float[1,1,1,2], "
            + WINDOW
            + ")";
    assertPasses("default").on(graph.formatted("")).fetching("y").leaves("Abs=0, Identity=0");
    assertPasses("default")
        .on(graph.formatted(", ^a"))
        .feeding("x", "float[0,2,2,1]")
        .fetching("y")
        .leaves("Abs=0, Identity=1");
  }

  @Test
  void dilatedConvolutionOfAnEmptyBatchStaysFusedWithItsBias() {
    GraphDef before =
        GraphText.parse(
            """
            x = Placeholder(shape=[0,2,2,1]); i = Identity(x); p = Pad(i, int32[4,2]{0,0,0,0,1,1,0,0})
            c = Conv2D(p, float[1,1,1,2], padding=SAME, strides=[1,1,1,1], dilations=[1,2,2,1])
            b = BiasAdd(c, float[2]); y = Tanh(b)
            """);
    // Where oneDNN is the default, not even the original runs in this process, which fuses nothing.
    Graph after =
        assertPasses("default").on(before).fetching("y").withoutTensorFlow().leaves("Identity=0");
    Served.assertSame(
        before, after.toProto(), TensorFlowOracle.feedsFor(before, 1), List.of(), List.of("y"), 0);
  }

  @ParameterizedTest
  @CsvSource({"'', 0", "', ^t', 1"})
  void scaledConvolutionOfUnknownChannelsIsCutOnlyIfItWasHeldBack(String control, int barriers) {
    assertPasses("default")
        .on(
            """
            x = Placeholder(shape=[?,2,2,?]); t = Neg(x); c = Conv2D(x, float[1,1,2,2], padding=VALID, strides=[1,1,1,1])
            m = Mul(c, 0.5%s); b = BiasAdd(m, float[2]); i = Identity(b); y = Tanh(i)
            """
                .formatted(control))
        .feeding("x", "float[1,2,2,2]")
        .fetching("y")
        .leaves("Identity=" + barriers);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "d = Neg(x)",
        "d = Conv2D(x, float[1,1,2,2], WINDOW); n = Mul(d, 0.25); e = BiasAdd(n, float[2])",
        "q = Pad(x, int32[4,2]{0,0,1,1,1,1,0,0}); d = Conv2D(q, float[1,1,2,2], WINDOW)"
      })
  void groupedConvolutionWhoseScaleBecomesConstantIsCutWhateverIsPruned(String pruned) {
    assertPasses("inference")
        .on(
            """
            x = Placeholder(shape=[?,2,2,?]); %s; c = Conv2D(x, float[1,1,2,2], WINDOW)
            k = CheckNumerics(0.5, message=m); m = Mul(c, k); b = BiasAdd(m, float[2]); y = Tanh(b)
            """
                .formatted(pruned)
                .replace("WINDOW", WINDOW))
        .feeding("x", "float[1,2,2,4]")
        .fetching("y")
        .leaves("CheckNumerics=0, Identity=1");
  }

  @Test
  void groupedConvolutionOfABranchStaysApartFromItsBiasOnceItsFilterIsConstant() {
    assertPasses("inference")
        .on(
            """
            def scaled(x: float, w: float) { c = Conv2D(x, w, %s); m = Mul(c, 0.5); b = BiasAdd(m, float[2]); return b }
            def same(x: float, w: float) { return x }
            x = Placeholder(shape=[?,2,2,?]); w = CheckNumerics(float[1,1,2,2], message=m)
            i = StatelessIf(true, x, w, then_branch=scaled, else_branch=same); y = Tanh(i)
            """
                .formatted(WINDOW))
        .feeding("x", "float[1,2,2,4]")
        .fetching("y")
        .leaves("StatelessIf=0, Identity=1");
  }

  @Test
  void dilatedConvolutionIsCutUnlessEveryCallerHasAnEmptyBatch() {
    assertPasses("fold-identity")
        .on(
            """
            def f(x: float) {
              c = Conv2D(x, float[1,1,1,2], padding=EXPLICIT, strides=[1,1,1,1], dilations=[1,2,2,1], explicit_paddings=[0,0,2,2,2,2,0,0])
              b = BiasAdd(c, float[2]); return b
            }
            e = Placeholder(shape=[0,2,2,1]); x = Placeholder(shape=[1,2,2,1]); i = Identity(x); n = Neg(i)
            also = PartitionedCall(e, f=f); y = PartitionedCall(n, f=f)
            """)
        .fetching("y", "also")
        .withoutTensorFlow()
        .leaves("Identity=1");
  }

  @ParameterizedTest
  @CsvSource({"1, 1", "2, 0"})
  void dilatedWindowInThePaddingStaysApartFromItsBias(int width, int barriers) {
    assertPasses("default")
        .on(
            """
            x = Placeholder(shape=[1,3,3,3]); i = Identity(x)
            c = Conv2D(i, float[3,%d,3,2], padding=EXPLICIT, strides=[1,1,1,1], dilations=[1,2,2,1], explicit_paddings=[0,0,0,2,0,2,0,0])
            b = BiasAdd(c, float[2], ^x); y = Tanh(b)
            """
                .formatted(width))
        .fetching("y")
        .leaves("Identity=" + barriers);
  }

  @Test
  void cutOfAnEmptyConvolutionGivesWhatOneDnnDoesWithoutFusing() {
    assertPasses("default")
        .on(
            """
            x = Placeholder(shape=[?,2,2,2,2]); i = Identity(x); p = Pad(i, int32[5,2]{0,0,1,1,1,0,1,0,0,0})
            y = Conv3D(p, float[1,1,3,2,2], padding=SAME, strides=[1,2,2,2,1])
            """)
        .feeding("x", "float[0,2,2,2,2]")
        .fetching("y")
        .leaves("Identity=1");
  }

  @ParameterizedTest
  @CsvSource({"', ^y', 1", "'', 0"})
  void groupedConvolutionStaysApartFromItsBiasIfAControlEdgeKeptItSo(String control, int barriers) {
    assertPasses("default")
        .on(
            """
            x = Placeholder(shape=[1,2,2,2]); c = Conv2D(x, float[1,1,1,2], padding=VALID, strides=[1,1,1,1])
            y = BiasAdd(c, float[2]); p = Placeholder(shape=[1,?]); m = MatMul(p, float[2,3])
            n = Neg(m%s); s = Shape(n)
            """
                .formatted(control))
        .feeding("p", "float[1,2]")
        .fetching("y", "s")
        .leaves("Neg=0, Identity=" + barriers);
  }

  @ParameterizedTest
  @CsvSource({"'@\"/device:CPU:0\"', 1", "'', 0"})
  void placedDepthwiseConvolutionInABranchStaysApartFromItsBias(String device, int barriers) {
    assertPasses("inference")
        .on(
            """
            def f(a: float) {
              c = DepthwiseConv2dNative(a, float[1,1,2,1], padding=VALID, strides=[1,1,1,1]) %s
              m = Mul(c, float[2]); b = BiasAdd(m, float[2]); return b }
            flag = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[1,2,2,2])
            y = StatelessIf(flag, x, then_branch=f, else_branch=f)
            """
                .formatted(device))
        .fetching("y")
        .leaves("Mul=0, Identity=" + barriers);
  }

  @Test
  void groupedConvolutionStaysApartFromItsNormIfTheOptimizerGaveUpOnTheOriginal() {
    assertPasses("default")
        .on(
            """
            x = Placeholder(shape=[1,2,2,2]); c = Conv2D(x, float[1,1,1,2], padding=VALID, strides=[1,1,1,1])
            w = Const(float[2]{0.5,1.5}); y = FusedBatchNormV3(c, w, w, w, w, is_training=false)
            l = Log(w); s = Switch(l, false); m = Merge(s, s:1)
            """)
        .fetching("y", "m")
        .leaves("Switch=0, FusedBatchNormV3=1, Identity=2");
  }

  @Test
  void biasOfAnImageThatMayHaveOneChannelStaysFusedForAnEmptyBatch() {
    assertPasses("default")
        .on(
            """
            x = Placeholder(shape=*); c = Conv2D(x, float[1,1,1,2], padding=VALID, strides=[1,1,1,1])
            b = BiasAdd(c, float[2]); y = Mul(b, float[2]); t = Tanh(b, ^b)
            """)
        .feeding("x", "float[0,2,2,1]")
        .fetching("y")
        .leaves("Tanh=0, Identity=0");
  }

  @Test
  void groupedConvolutionStaysApartFromItsBiasUnderAnotherName() {
    assertPasses("default")
        .on(
            """
            def f(x: float, p: float) {
              c = Conv2D(x, float[1,1,2,2], padding=VALID, strides=[1,1,1,1]); b = BiasAdd(c, float[2])
              y = Relu(b); m = MatMul(p, float[2,3]); n = Neg(m, ^b); s = Shape(n); return y, s
            }
            x = Placeholder(shape=[1,2,2,4]); p = Placeholder(shape=[1,?])
            call = PartitionedCall(x, p, f=f); y = Neg(call); s = Neg(call:1)
            """)
        .feeding("p", "float[1,2]")
        .fetching("y", "s")
        .leaves("PartitionedCall=0, Identity=1");
  }

  @ParameterizedTest
  @CsvSource({"1, VALID, 0", "2, VALID, 1", "2, SAME, 0"})
  void windowInThePaddingStaysApartFromItsFoldedNorm(int amount, String padding, int barriers) {
    assertPasses("inference")
        .on(
            """
            x = Placeholder(shape=[1,2,4,2]); p = Pad(x, int32[4,2]{0,0,0,1,0,%d,0,0})
            c = Conv2D(p, float[3,2,2,1], padding=%s, strides=[1,2,2,1]); d = RealDiv(c, 0.5)
            y = FusedBatchNormV3(d, float[1], float[1], float[1], float[1], is_training=false)
            """
                .formatted(amount, padding))
        .fetching("y")
        .leaves("FusedBatchNormV3=0, Identity=" + barriers);
  }
}
