package dev.graphmill.programs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.tensor.Tensor;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.TensorFlowOracle;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.GraphDef;

class ChannelsLastTest {
  @Test
  void convolutionWithChannelsFirstRunsWithoutOneDnn() {
    GraphDef graph =
        GraphText.parse(
            "x = Const(float[1,2,1,2]{1,2,3,4}); y = Conv2D(x, float[1,1,2,1]{1,10}, data_format=NCHW, strides=[1,1,1,2], padding=EXPLICIT, explicit_paddings=[0,0,0,0,0,0,1,0])");
    Tensor result =
        TensorFlowOracle.run(ChannelsLast.of(graph), Map.of(), List.of(), List.of("y")).get(0);
    assertThat(result.shape()).containsExactly(1, 1, 1, 2);
    assertThat(result.toDoubles()).containsExactly(0, 42);
  }
}
