package dev.graphmill.io.tflite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.io.layered.LayeredModel;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScaleCheckTest {
  /** An int8 tensor, from "SCALE/ZERO_POINT", or from "none". */
  private static TfliteTensor tensor(String text) {
    String[] parts = text.split("/", -1);
    TfliteScales quantization =
        text.equals("none")
            ? TfliteScales.NONE
            : new TfliteScales(
                new float[] {Float.parseFloat(parts[0])}, new long[] {Long.parseLong(parts[1])}, 0);
    return new TfliteTensor(text, "int8", new long[] {4}, new long[0], 0, quantization);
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
    "CONV_2D, 1/3 1/0 1/1, 1/3, DOUBTFUL_SCALES",
    "CONV_2D, 1/3 1/1, 1/3, BAD_SCALES",
    "DEPTHWISE_CONV_2D, 1/3 none, 1/3, BAD_SCALES",
    "FULLY_CONNECTED, 2/3 3/0 6/0, 1/3,",
    "FULLY_CONNECTED, 2/3 3/0 5/0, 1/3, DOUBTFUL_SCALES",
    "ADD, 0/0 1/0, 1/0, DOUBTFUL_SCALES",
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
