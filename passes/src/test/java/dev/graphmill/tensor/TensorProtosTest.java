package dev.graphmill.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.TextFormat;
import dev.graphmill.verify.TensorFlowSession;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.TensorProto;

class TensorProtosTest {
  private static final String THREE = " tensor_shape { dim { size: 3 } } ";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dtype: DT_FLOAT",
        "dtype: DT_FLOAT float_val: [1, -0.0]",
        "dtype: DT_FLOAT float_val: [1, 2, 3, 4]",
        "dtype: DT_DOUBLE double_val: nan",
        "dtype: DT_HALF half_val: [15360, 49152]",
        "dtype: DT_BFLOAT16 half_val: 49024",
        "dtype: DT_INT8 int_val: -3",
        "dtype: DT_UINT8 tensor_content: '\\001\\377\\002'",
        "dtype: DT_UINT16 int_val: 65535",
        "dtype: DT_QINT8 int_val: [-127, 4]",
        "dtype: DT_INT32 int_val: -1",
        "dtype: DT_INT64 int64_val: [-1, 9000000000]",
        "dtype: DT_UINT32 uint32_val: 4000000000",
        "dtype: DT_UINT64 uint64_val: 18446744073709551615",
        "dtype: DT_BOOL bool_val: [false, true]",
        "dtype: DT_COMPLEX64 scomplex_val: [1, 2, 3, 4]",
        "dtype: DT_COMPLEX128 dcomplex_val: [1, 2]",
        "dtype: DT_STRING",
        "dtype: DT_STRING string_val: ['a', 'longer than a small string can be']",
        "dtype: DT_STRING tensor_content: '\\001\\000\\002abc'"
      })
  void readsAndWritesAsTensorFlowDoes(String text) throws Exception {
    TensorProto proto = TextFormat.parse(text + THREE, TensorProto.class);
    Tensor tensor = TensorProtos.decode(proto, 1000);
    assertThat(tensor).isEqualTo(inTensorFlow(proto));
    TensorProto written = TensorProtos.toProto(tensor);
    assertThat(inTensorFlow(written)).isEqualTo(tensor);
    assertThat(TensorProtos.decode(written, 1000)).isEqualTo(tensor).hasSameHashCodeAs(tensor);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dtype: DT_RESOURCE",
        "dtype: DT_VARIANT",
        "float_val: 1",
        "dtype: DT_FLOAT tensor_shape { unknown_rank: true }",
        "dtype: DT_FLOAT tensor_shape { dim { size: -1 } }",
        "dtype: DT_FLOAT tensor_shape { dim { size: 251 } }",
        "dtype: DT_STRING tensor_shape { dim { size: 4294967296 } dim { size: 4294967296 } }",
        "dtype: DT_FLOAT tensor_content: 'abcd'" + THREE,
        "dtype: DT_STRING tensor_content: '\\177\\000\\000a'" + THREE,
        "dtype: DT_COMPLEX64 scomplex_val: 1" + THREE
      })
  void refusesWhatItCannotHold(String text) throws Exception {
    assertThat(TensorProtos.decode(TextFormat.parse(text, TensorProto.class), 1000)).isNull();
  }

  @Test
  void uniformTensorsShrinkAndKeepTheirBits() {
    Tensor zeros = TensorMath.broadcastTo(Tensor.scalar(DataType.DT_FLOAT, -0.0), new long[] {999});
    assertThat(TensorProtos.toProto(zeros).getFloatValList()).containsExactly(-0f);
    assertThat(Tensor.ofFloats(new long[] {2}, 0f, -0f).isUniform()).isFalse();
  }

  @Test
  void damagedBytesNeverThrow() {
    Random random = new Random(3);
    int decoded = 0;
    for (int round = 0; round < 5000; round++) {
      DataType dtype = round % 2 == 0 ? DataType.DT_STRING : DataType.DT_INT32;
      byte[] data =
          TensorProtos.toProto(Samples.ordinary(random, dtype, round % 3, 2)).toByteArray();
      data[random.nextInt(data.length)] = (byte) random.nextInt();
      data = Arrays.copyOf(data, data.length - random.nextInt(2));
      decoded += TensorProtos.decode(data, 0, data.length, 1 << 16) == null ? 0 : 1;
    }
    assertThat(decoded).isBetween(1, 4999);
  }

  @Test
  void everyHalfSurvivesWidening() {
    for (int half = 0; half < 1 << 16; half++) {
      float value = Halves.halfToFloat(half);
      assertThat(Float.isNaN(value) || Halves.floatToHalf(value) == half).isTrue();
    }
  }

  private static Tensor inTensorFlow(TensorProto proto) {
    GraphDef.Builder graph = GraphDef.newBuilder();
    graph
        .addNodeBuilder()
        .setName("c")
        .setOp("Const")
        .putAttr("dtype", AttrValue.newBuilder().setType(proto.getDtype()).build())
        .putAttr("value", AttrValue.newBuilder().setTensor(proto).build());
    try (TensorFlowSession session = new TensorFlowSession(graph.build())) {
      return session.fetch("c");
    }
  }
}
