package dev.graphmill.passes.mend;

import static dev.graphmill.testing.PassAssert.assertPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.engine.Mill;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.io.ModelSource;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.PassAssert;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** ServingTest holds LSTMs and GRUs against Keras's. */
class ConvertCudnnRnnTest {
  private static PassAssert converting(String graph) {
    return assertPass(new ConvertCudnnRnn()).on(graph).fetching("y").withoutTensorFlow();
  }

  @ParameterizedTest
  @CsvSource({"rnn_tanh,Tanh", "rnn_relu,Relu"})
  void plainCellStopsAtEachRowsLength(String mode, String activation) {
    String inputs = "x = Placeholder(shape=[2,2,1]); h = Placeholder(shape=[2,1,1]); ";
    Graph mended =
        converting(
                inputs
                    + "r = CudnnRNNV3(x, h, h, [2.0,3.0,0.25,0.5], [1,1], time_major=false, rnn_mode="
                    + mode
                    + "); y = ConcatV2(r, r:1, 1)")
            .leaves("CudnnRNNV3=0");
    Twins.assertAnswersAs(
        inputs
            + "s = Split(1, x, num_split=2); a = Mul(s, 2.0); b = Mul(h, 3.0); c = AddV2(a, b); d = AddV2(c, 0.75); n = "
            + activation
            + "(d); z = ZerosLike(n); y = ConcatV2(n, z, n, 1)",
        mended);
  }

  @ParameterizedTest
  @CsvSource({"CudnnRNN,gru", "CudnnRNNV2,lstm"})
  void opThatIsFetchedKeepsItsOutputs(String op, String mode) {
    converting(
            "x = Placeholder(shape=[5,2,3]); p = Placeholder(); y = %s(x, float[1,2,4], float[1,2,4], p, rnn_mode=%s)"
                .formatted(op, mode))
        .leaves(op + "=0");
  }

  @Test
  void variableIsReadAfterTheAssignThatTheOpWaitsFor() {
    Body top =
        converting(
                "x = Placeholder(shape=[1,2,1]); v = VariableV2(dtype=float, shape=[4]); a = Assign(v, float[4]);"
                    + " r = CudnnRNN(x, x, x, v, ^a, rnn_mode=rnn_tanh); y = Neg(r)")
            .leaves("CudnnRNN=0")
            .top();
    assertThat(Arrays.stream(top.consumers(top.find("v"))).filter(node -> node != top.find("a")))
        .isNotEmpty()
        .allSatisfy(reader -> assertThat(top.controlInputs(reader)).contains(top.find("a")));
  }

  @Test
  void cellInALoopOfTensorFlow1Runs() {
    String loop =
        """
        x = Placeholder(shape=[1,2,1]); h = Placeholder(shape=[1,2,1])
        hs = Enter(h, frame_name="f", is_constant=true)
        ws = Enter([2.0,3.0,0.25,0.5], frame_name="f", is_constant=true)
        first = Enter(true, frame_name="f"); again = Merge(first, stop); more = LoopCond(again)
        turn = Switch(again, more); done = LogicalNot(turn:1); stop = NextIteration(done)
        start = Enter(x, frame_name="f"); state = Merge(start, next); s = Switch(state, more)
        r = CudnnRNN(s:1, hs, hs, ws, rnn_mode=rnn_tanh); next = NextIteration(r); y = Exit(s)
        """;
    Twins.assertAnswersAs(
        "x = Placeholder(shape=[1,2,1]); h = Placeholder(shape=[1,2,1]); a = Mul(x, 2.0); b = Mul(h, 3.0); c = AddV2(a, b); d = AddV2(c, 0.75); y = Tanh(d)",
        converting(loop).leaves("CudnnRNN=0"));
  }

  @Test
  void runtimeWithLoopsButNoTensorListsKeepsTheOp() throws IOException {
    String graph = "x = Placeholder(shape=[1,2,1]); p = Placeholder(); y = CudnnRNN(x, x, x, p)";
    Map<String, String> options =
        Map.of("audit.op-list", "StatelessWhile,BatchMatMulV2,SelectV2,AddV2");
    Collected rows = new Collected();
    new Mill(MillPlan.parse(List.of("pass_stats"), "convert-cudnn-rnn", options, List.of(), false))
        .process(
            ModelSource.of("a.pb", GraphText.parse(graph).toByteArray()),
            new Endpoints(List.of(), List.of("y")),
            rows);
    assertThat(rows.column("pass_stats", "declined_reasons")).containsExactly("target-lacks-op=1");
  }

  @Test
  void cellInABranchIsConvertedThoughItsStateMayBeFed() {
    converting(
            "x = Placeholder(shape=[5,2,3]); p = Placeholder(); b = Placeholder(dtype=bool, shape=[]);"
                + " s = Switch(x, b); q = Switch(p, b); i = Identity(s:1); h = Const(float[1,2,4], ^i);"
                + " r = CudnnRNN(i, h, h, q:1); y = Merge(r, s)")
        .feeding("h", "float[1,2,4]")
        .leaves("CudnnRNN=0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      layers-unknown | h = Placeholder(); y = CudnnRNN(x, h, h, p)
      weights-do-not-fit | y = CudnnRNN(x, float[1,2,4], float[1,2,4], float[7])
      unusual-cell | y = CudnnRNN(x, float[1,2,4], float[1,2,4], p, input_mode=skip_input)
      dropout-between-layers | y = CudnnRNN(x, float[2,2,4], float[2,2,4], p, dropout=0.5)
      batch-major-stack | y = CudnnRNNV3(x, float[5,2,4], float[5,2,4], p, [2,2,2,2,2], time_major=false)
      later-outputs | r = CudnnRNN(x, float[1,2,4], float[1,2,4], p); y = Neg(r:3)
      has-a-cpu-form | def f(a: float, api_preferred_device="GPU") { r = CudnnRNN(a, a, a, a); return r }; y = Neg(x)
      """)
  void whatIsNotCertainStays(String reason, String graph) {
    converting("x = Placeholder(shape=[5,2,3]); p = Placeholder(); " + graph).declines(reason);
  }
}
