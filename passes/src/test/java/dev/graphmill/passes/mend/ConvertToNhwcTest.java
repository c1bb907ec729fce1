package dev.graphmill.passes.mend;

import static dev.graphmill.testing.PassAssert.assertPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConvertToNhwcTest {
  private static final String X = "x = Placeholder(shape=[2,4,6,8]); w = Const(float[2,3,4,4]); ";
  private static final String FIRST =
      X + "c = Conv2D(x, w, strides=[1,1,1,1], padding=SAME, data_format=NCHW); ";
  private static final String LAST =
      X
          + "i = Transpose(x, [0,2,3,1]); l = Conv2D(i, w, strides=[1,1,1,1], padding=SAME); c = Transpose(l, [0,3,1,2]); ";

  private static PassAssert converting(String graph) {
    return assertPass(new ConvertToNhwc()).on(graph).fetching("y").withoutTensorFlow();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      2 | b = BiasAdd(c, float[4], data_format=NCHW); r = Relu(b); y = AddV2(r, x)
      2 | n = FusedBatchNormV3(c, float[4], float[4], float[4], float[4], is_training=false, data_format=NCHW); y = Mul(n, 2.0)
      2 | a = Mul(c, float[4,1,1]); y = Sub(float[8], a)
      2 | y = Mul(c, float[6,8])
      2 | a = Pad(c, int32[4,2]{0,0,1,0,2,3,4,5}); y = ConcatV2(a, a, -3)
      2 | m = Mean(c, [2,-1], keep_dims=true); y = Mul(c, m)
      2 | y = Mean(c, [2,3])
      1 | y = Transpose(c, [0,2,3,1])
      1 | n = FusedBatchNormV3(c, float[4], float[4], float[0], float[0], data_format=NCHW); y = Neg(n:1)
      """)
  void readersFollowAndTheTransposesCancel(int transposes, String readers) {
    Twins.assertAnswersAs(
        LAST + readers, converting(FIRST + readers).leaves("Transpose=" + transposes));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      Conv2D(x, w, strides=[1,1,2,1], padding=EXPLICIT, explicit_paddings=[0,0,0,0,1,0,2,3] | Conv2D(i, w, strides=[1,2,1,1], padding=EXPLICIT, explicit_paddings=[0,0,1,0,2,3,0,0])
      Conv2D(x, w, strides=[1,1,1,1], dilations=[1,1,2,1], padding=VALID | Conv2D(i, w, strides=[1,1,1,1], dilations=[1,2,1,1], padding=VALID)
      MaxPoolV2(x, [1,1,2,3], [1,1,1,2], padding=VALID | MaxPoolV2(i, [1,2,3,1], [1,1,2,1], padding=VALID)
      Conv2DBackpropInput(s, w, x, strides=[1,1,1,1], padding=SAME | Conv2DBackpropInput([2,6,8,4], w, i, strides=[1,1,1,1], padding=SAME)
      DepthwiseConv2dNativeBackpropInput([2,4,6,8], float[2,3,4,1], x, strides=[1,1,1,1], padding=SAME | DepthwiseConv2dNativeBackpropInput([2,6,8,4], float[2,3,4,1], i, strides=[1,1,1,1], padding=SAME)
      DepthToSpace(x, block_size=2 | DepthToSpace(i, block_size=2)
      """)
  void settingsMoveWithTheirAxes(String first, String last) {
    Graph mended = converting(X + "s = Shape(x); y = " + first + ", data_format=NCHW)").result();
    Twins.assertAnswersAs(
        X + "i = Transpose(x, [0,2,3,1]); l = " + last + "; y = Transpose(l, [0,3,1,2])", mended);
  }

  @Test
  void convolutionOfAnyRankIsConvertedToo() {
    Twins.assertAnswersAs(
        X
            + "i = Transpose(x, [0,2,3,1]); l = Conv2D(i, w, strides=[1,2,1,1], padding=SAME); y = Transpose(l, [0,3,1,2])",
        converting(
                X + "y = Conv(x, w, strides=[1,1,2,1], padding=SAME, data_format=CHANNELS_FIRST)")
            .result());
  }

  @Test
  void volumesAreConvertedToo() {
    String volume = "x = Placeholder(shape=[1,2,3,4,5]); ";
    Twins.assertAnswersAs(
        volume
            + "i = Transpose(x, [0,2,3,4,1]); l = AvgPool3D(i, ksize=[1,1,2,3,1], strides=[1,1,1,1,1], padding=VALID); y = Transpose(l, [0,4,1,2,3])",
        converting(
                volume
                    + "y = AvgPool3D(x, ksize=[1,1,1,2,3], strides=[1,1,1,1,1], padding=VALID, data_format=NCDHW)")
            .result());
  }

  @Test
  void tensorThatIsFedIsStillRead() {
    Graph mended = converting(FIRST + "y = Relu(c)").feeding("c", "float[2,4,6,8]").result();
    Body top = mended.top();
    assertThat(top.inputNode(top.find("y"), 0)).isEqualTo(top.find("c"));
  }

  @Test
  void whatIsNotCertainStays() {
    converting(LAST + "y = Relu(c)").changesNothing();
    converting("x = Placeholder(); y = BiasAdd(x, float[4], data_format=NCHW)")
        .declines("rank-unknown");
  }
}
