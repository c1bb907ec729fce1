package dev.graphmill.io.mlir;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.graphmill.io.ModelGraph;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.testing.GraphText;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** TensorFlow for Java has no MLIR parser. The expected texts are ones that TensorFlow parses. */
class MlirModuleTest {
  private static String export(String graph, List<String> feeds, List<String> fetches) {
    return MlirModule.write(
        new ModelGraph(GraphText.graph(graph), null), feeds, fetches, Islands.SINGLE);
  }

  @Test
  void feedsAndFetchesBecomeTheEntryFunction() {
    assertThat(
            export(
                "x = Placeholder(shape=[?,2]); n = NoOp(^x); y = Neg(x, ^n)",
                List.of("x"),
                List.of("y:0", "n")))
        .isEqualTo(
            """
            module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 1994 : i32}} {
              func.func @main(%arg0: tensor<?x2xf32>) -> (tensor<*xf32>) attributes {tf.entry_function = {control_outputs = "n", inputs = "x", outputs = "y:0"}} {
                %graph:1 = tf_executor.graph {
                  %1:1 = tf_executor.island wraps "tf.NoOp"() {device = ""} : () -> () loc("n")
                  %2:2 = tf_executor.island(%1#0) wraps "tf.Neg"(%arg0) {T = f32, device = ""} : (tensor<?x2xf32>) -> (tensor<*xf32>) loc("y")
                  tf_executor.fetch %2#0, %1#0 : tensor<*xf32>, !tf_executor.control
                }
                return %graph#0 : tensor<*xf32>
              }
            }
            """);
  }

  @Test
  void aBackEdgeIsSplitAndKeepsItsInputsExactType() {
    String text =
        export(
            "e = Enter(0, frame_name=\"f\"); m = Merge(e, n); k = Const(1, ^m); n = NextIteration(k)",
            List.of(),
            List.of());
    assertThat(text)
        .containsSubsequence(
            "%4:3 = \"tf_executor.NextIteration.Source\"() {T = i32, device = \"\"} : () -> (tensor<i32>, ",
            "\"tf_executor.Merge\"(%1#0, %4#0)", "\"tf_executor.NextIteration.Sink\"(%4#1, %3#0)");
  }

  @Test
  void constantsKeepTheirBits() {
    String text =
        export(
            "a = Const(float[2]{1,-0.0}); b = Const(bool[2,1]{true,false}); c = Const(\"é\"); d = Const(int32[0]); e = Const(int32[999]{7})",
            List.of(), List.of());
    assertThat(text)
        .contains(
            "dense<\"0x0000803F00000080\"> : tensor<2xf32>",
            "dense<[[true], [false]]> : tensor<2x1xi1>",
            "dense<\"\\C3\\A9\"> : tensor<!tf_type.string>",
            "dense<> : tensor<0xi32>",
            "dense<\"0x07000000\"> : tensor<999xi32>");
  }

  @Test
  void aLibraryFunctionCalledMainGivesWay() {
    assertThat(
            export(
                "def main(a: float) { return a }; def unused() { return }; y = main(1.0)",
                List.of(),
                List.of()))
        .contains("\"tf.LegacyCall\"", "f = @\"main_\"", "func.func private @\"main_\"")
        .doesNotContain("unused");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          y = MyOp()                                                        | UNKNOWN_OP
          y = Neg(z); z = Neg(y)                                            | CYCLE
          y = Merge(a, b); a = NextIteration(y); b = NextIteration(y)       | INVALID_FRAMES
          z = NoOp()                                                        | UNKNOWN_ENDPOINT
          """)
  void faultsHaveNames(String graph, ErrorCode code) {
    assertThatThrownBy(() -> export(graph, List.of(), List.of("y")))
        .isInstanceOfSatisfying(
            GraphException.class, fault -> assertThat(fault.code()).isEqualTo(code));
  }
}
