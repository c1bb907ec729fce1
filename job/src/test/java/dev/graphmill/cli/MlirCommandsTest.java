package dev.graphmill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/** MLIR text through the commands. */
class MlirCommandsTest extends CommandTest {
  private static final String PLAIN =
      """
      func.func @score(%x: tensor<f32>) -> tensor<f32> attributes {tf.entry_function = {inputs = "x", outputs = "y:0"}} {
        %same = "tf.Identity"(%x) : (tensor<f32>) -> tensor<f32>
        %neg = "tf.Neg"(%same) : (tensor<f32>) -> tensor<f32>
        %y = "tf.Relu"(%neg) : (tensor<f32>) -> tensor<f32>
        %unused = "tf.Abs"(%y) : (tensor<f32>) -> tensor<f32>
        return %y : tensor<f32>
      }
      """;

  private static final String LOWERED = PLAIN.replace("tf.Neg", "mhlo.negate");

  @Test
  void optimizedModuleIsExportedAsMlirOrAsAGraphDef() throws IOException {
    put("a.mlir", PLAIN);
    job("optimize");
    assertThat(ok("export", warehouse, "--to", out).err()).doesNotContain("guessed");
    assertThat(out.resolve("a.mlir"))
        .content()
        .contains("@\"score\"(%arg0: tensor<f32>)", "outputs = \"y:0\"", "island wraps")
        .doesNotContain("Identity", "Abs");
    ok("export", warehouse, "--to", out, "--set", "mlir.islands=merged");
    assertThat(out.resolve("a.mlir")).content().containsOnlyOnce("tf_executor.island");
    ok("export", warehouse, "--to", out, "--format", "pb");
    assertThat(GraphDef.parseFrom(Files.readAllBytes(out.resolve("a.pb"))).getNodeList())
        .extracting(NodeDef::getName)
        .containsExactly("x", "Neg", "y");
    ok("export", warehouse, "--to", out, "--format", "pbtxt");
    assertThat(out.resolve("a.pbtxt")).content().startsWith("node {");
    job("optimize", "--set", "mlir.islands=merged");
    ok("export", warehouse, "--to", out);
    assertThat(out.resolve("a.mlir")).content().containsOnlyOnce("tf_executor.island");
  }

  @Test
  void moduleOfAnotherDialectIsCopiedAndNeverConverted() throws IOException {
    Path lowered = put("lowered.mlir", LOWERED);
    Path both = put("both.mlir", PLAIN + "// -----\n" + LOWERED);
    job("optimize");
    assertThat(
            ok(
                    "sql",
                    warehouse,
                    "SELECT status FROM rewrites ORDER BY path, graph_index",
                    "--format",
                    "csv")
                .out()
                .lines())
        .containsExactly("status", "optimized", "not-rewritable", "not-rewritable");
    ok("export", warehouse, "--to", out);
    assertThat(tree(out)).containsExactly("both.mlir");
    assertThat(out.resolve("both.mlir"))
        .content()
        .contains("island wraps")
        .endsWith("// -----\n" + LOWERED);
    fails(1, "has 2 MLIR modules", "export", warehouse, "--to", out, "--format", "pb");
    fails(1, "mhlo.negate at line 3, column 10", "rewrite", lowered, "-o", scratch.resolve("a.pb"));
    fails(1, "has several", "rewrite", both, "-o", scratch.resolve("a.pb"), "--format", "graphdef");
    assertThat(ok("inspect", lowered, "--table", "findings").out()).contains("not-audited");
  }
}
