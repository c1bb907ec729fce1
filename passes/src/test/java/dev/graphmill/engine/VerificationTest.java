package dev.graphmill.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelSource;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.driver.Stage;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.GraphText;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.DataType;

class VerificationTest {
  private static final String MODEL =
      """
      x = Placeholder(shape=[?,3]); v = VariableV2(shape=[3]); set = Assign(v, [1.0,2.0,3.0])
      init = NoOp(^set); m = Mul(x, v); Identity = Identity(m); r = Relu(Identity); y = Neg(r)
      """;

  /** Wrong for every negative input. */
  private static final class DropRelu implements BodyPass {
    @Override
    public PassInfo info() {
      return new PassInfo("drop-relu", "Removes Relu nodes.");
    }

    @Override
    public void run(Body body, Rewriter rewriter) {
      for (int relu : body.nodesWithOp(OpSet.of("Relu"))) {
        rewriter
            .unreviewed()
            .redefine(relu, NodeSpec.identity(body.input(relu, 0), DataType.DT_FLOAT));
      }
    }
  }

  private final Collected rows = new Collected();

  private ModelFile run(Pass pass, Map<String, String> options) throws IOException {
    MillPlan plan = MillPlan.parse(List.of("rewrites"), "none", options, List.of(), true);
    ModelSource source = ModelSource.of("m.pb", GraphText.parse(MODEL).toByteArray());
    return new Mill(plan, List.of(Stage.once(pass)))
        .process(source, Endpoints.NONE, rows)
        .rewritten();
  }

  @Test
  void aWrongPassIsCaughtAndTheOriginalKept() throws IOException {
    ModelFile result = run(new DropRelu(), Map.of());
    assertThat(result.graphs().get(0).graph().toProto()).isEqualTo(GraphText.parse(MODEL));
    assertThat(rows.rows("rewrites").get(0))
        .containsEntry("status", "mismatch")
        .containsEntry("verified", "different");
    assertThat(rows.column("errors", "code")).containsExactly("VERIFY_MISMATCH");
  }

  @Test
  void aRightPassIsKept() throws IOException {
    assertThat(run(Passes.named("fold-identity"), Map.of()).isEdited()).isTrue();
    assertThat(rows.rows("rewrites").get(0))
        .containsEntry("verified", "equal")
        .containsEntry("verify_reason", null);
  }

  @Test
  void theToleranceCanBeSet() throws IOException {
    run(new DropRelu(), Map.of("verify.tolerance", "10"));
    assertThat(rows.column("rewrites", "verified")).containsExactly("equal");
  }

  private Map<String, Object> mend(String readers, Pass... later) throws IOException {
    String pool =
        "x = Placeholder(shape=[1,2,4,4]); p = MaxPoolV2(x, [1,1,1,1], [1,1,1,1], padding=SAME, data_format=NCHW); ";
    MillPlan plan = MillPlan.parse(List.of("rewrites"), "none", Map.of(), List.of(), true);
    List<Stage> stages =
        Stream.concat(Stream.of(Passes.named("convert-to-nhwc")), Stream.of(later))
            .map(Stage::once)
            .toList();
    new Mill(plan, stages)
        .process(
            ModelSource.of("m.pb", GraphText.parse(pool + readers).toByteArray()),
            Endpoints.NONE,
            rows);
    return rows.rows("rewrites").get(0);
  }

  @Test
  void aMendedGraphRunsAndIsNeverEqual() throws IOException {
    assertThat(mend("y = Relu(p)"))
        .containsEntry("status", "optimized")
        .containsEntry("verified", "mended");
  }

  @Test
  void aWrongPassIsCaughtAfterAMend() throws IOException {
    assertThat(mend("y = Relu(p)", new DropRelu())).containsEntry("status", "mismatch");
  }

  @Test
  void aGraphThatStillFailsIsNotMended() throws IOException {
    assertThat(
            mend("y = CudnnRNN(float[1,1,1], float[1,1,1], float[1,1,1], float[16]); z = Relu(p)"))
        .containsEntry("verified", "not-run");
  }
}
