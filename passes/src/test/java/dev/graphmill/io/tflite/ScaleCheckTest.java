package dev.graphmill.io.tflite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.io.layered.LayeredModel;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each case is as the interpreter of TensorFlow 2.19 has it, with XNNPACK and without. */
class ScaleCheckTest {
  /**
   * From "TYPE:SCALE/ZERO_POINT". The type is int8 if it is left out, "none" stands for no
   * quantization, and a final "*" repeats it for each of four channels.
   */
  private static TfliteTensor tensor(String text) {
    int colon = text.indexOf(':');
    String[] parts = text.substring(colon + 1).split("[/*]", -1);
    TfliteScales quantization = TfliteScales.NONE;
    if (!text.endsWith("none")) {
      int channels = text.endsWith("*") ? 4 : 1;
      quantization = new TfliteScales(new float[channels], new long[channels], 0);
      Arrays.fill(quantization.scales(), Float.parseFloat(parts[0]));
      Arrays.fill(quantization.zeroPoints(), Long.parseLong(parts[1]));
    }
    String dtype = colon < 0 ? "int8" : text.substring(0, colon);
    return new TfliteTensor(text, dtype, new long[] {4}, new long[0], 0, quantization);
  }

  @ParameterizedTest
  @CsvSource({
    "SOFTMAX, 1/0, 0.00390625/-128,",
    "SOFTMAX, 1/0, 0.00390625/0, BAD_SCALES",
    "LOG_SOFTMAX, 1/0, 0.0625/127,",
    "LOG_SOFTMAX, 1/0, 0.125/127, BAD_SCALES",
    "L2_NORMALIZATION, 1/0, 0.5/0, BAD_SCALES",
    "LOGISTIC, 1/0, 0.5/-128, DOUBTFUL_SCALES",
    "CONCATENATION, 1/3 1/3, 1/3,",
    "CONCATENATION, 1/3 2/3, 1/3, BAD_SCALES",
    "MAX_POOL_2D, 1/3, 1/4, DOUBTFUL_SCALES",
    "CONV_2D, 1/3 1/0, 1/3,",
    "CONV_2D, 1/3 1/0 1/1, 1/3, BAD_SCALES",
    "CONV_2D, 1/3 1/1, 1/3, BAD_SCALES",
    "DEPTHWISE_CONV_2D, 1/3 none, 1/3, BAD_SCALES",
    "FULLY_CONNECTED, 2/3 3/0 6/0, 1/3,",
    "FULLY_CONNECTED, 2/3 3/0 5/0, 1/3, DOUBTFUL_SCALES",
    "ADD, 0/0 1/0, 1/0, DOUBTFUL_SCALES",
    "ADD, none 1/0, 1/0, BAD_SCALES",
    "ADD, uint8:1/0 uint8:1/0, uint8:none, BAD_SCALES",
    "ADD, int16:none int16:none, int16:none,",
    "SUB, 1/0 none, 1/0, BAD_SCALES",
    "SUB, 1/0 1/0, none,",
    "MUL, none none, none,",
    "ABS, none, 1/0, BAD_SCALES",
    "TANH, none, none,",
    "TANH, int16:1/0, int16:none, BAD_SCALES",
    "TANH, int16:1/0, int16:0.000030517578125/0,",
    "LOGISTIC, 1/0, none, BAD_SCALES",
    "LOGISTIC, none, 0.00390625/-128,",
    "SOFTMAX, uint8:1/0, uint8:0.5/3,",
    "SOFTMAX, 1/0, int16:0.0000152587890625/-32768,",
    "LOG_SOFTMAX, uint8:1/0, uint8:0.0625/3, BAD_SCALES",
    "QUANTIZE, float32:none, none, BAD_SCALES",
    "REDUCE_MAX, 1/0 int32:none, 2/0, BAD_SCALES",
    "CONCATENATION, uint8:1/3 uint8:2/3, uint8:1/3,",
    "CONV_2D, uint8:1/3 uint8:1/7 int32:1/0, uint8:1/3,",
    "CONV_2D, uint8:1/3 uint8:none, uint8:1/3, BAD_SCALES",
    "CONV_2D, int16:1/3 1/0, int16:1/0, BAD_SCALES",
    "CONV_2D, 1/3 1/0* int32:1/1*, 1/3, DOUBTFUL_SCALES",
    "FULLY_CONNECTED, 1/3 1/1 int32:1/1, 1/3,",
    "FULLY_CONNECTED, 1/3 1/1*, 1/3, DOUBTFUL_SCALES",
    "FULLY_CONNECTED, 1/3 1/0 int32:1/0, none, BAD_SCALES",
    "FULLY_CONNECTED, float32:none 1/1, float32:none,",
    "FULLY_CONNECTED, float32:none 1/1*, float32:none, DOUBTFUL_SCALES",
    "DEPTHWISE_CONV_2D, float32:none 1/1*, float32:none,",
    "DEPTHWISE_CONV_2D, float32:none 1/0, float32:none, BAD_SCALES",
    "TRANSPOSE_CONV, int32:none none float32:none, float32:none, BAD_SCALES",
    "EMBEDDING_LOOKUP, int32:none 1/1, float32:none, BAD_SCALES",
    "EMBEDDING_LOOKUP, int32:none 1/1, 1/1,",
    "MUL, int16:1/0 int16:1/3, int16:1/0, BAD_SCALES",
    "PAD, uint8:1/3 int32:none, uint8:2/3, DOUBTFUL_SCALES",
    "PAD, none int32:none, 1/3,",
    "RESHAPE, none, none,"
  })
  void operatorsDemandTheirScales(
      String operator, String inputs, String output, LayeredModel.@Nullable Concern expected) {
    List<TfliteTensor> tensors =
        Arrays.stream(inputs.split(" ", -1)).map(ScaleCheckTest::tensor).toList();
    ScaleCheck check = new ScaleCheck();
    tensors.forEach(check::addTensor);
    check.addOperator(operator, tensors, List.of(tensor(output)));
    LayeredModel model = new LayeredModel("tflite");
    check.noteIn(model);

    assertThat(model.notes.stream().map(LayeredModel.Note::concern))
        .containsExactlyElementsOf(Stream.ofNullable(expected).toList());
  }
}
