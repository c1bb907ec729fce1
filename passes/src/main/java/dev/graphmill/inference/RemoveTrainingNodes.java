package dev.graphmill.inference;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import java.util.List;

/** {@code StopGradient(x)} and {@code CheckNumerics(x)} become x; assertions and prints go. */
public final class RemoveTrainingNodes implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo("remove-training-nodes", "Removes nodes that only serve gradients or debugging.")
          .mayChange("Gradients; and nothing is printed, asserted or checked for NaN any more.");

  private static final OpSet PASS_THROUGH =
      OpSet.of(
          "StopGradient",
          "PreventGradient",
          "CheckNumerics",
          "CheckNumericsV2",
          "Print",
          "DebugIdentity",
          "DebugIdentityV2",
          "DebugIdentityV3",
          "DebugGradientIdentity");

  private static final OpSet REPORTS = OpSet.of("Assert", "PrintV2");

  private static final OpSet HOLD_GRADIENTS = Ops.ANY_IDENTITY.and(Ops.PARTITIONED_CALL);

  /** These keep a node in place for the sake of a gradient, or of tracing it again. */
  private static final List<String> TRAINING_ATTRS =
      List.of("_gradient_op_type", "_has_manual_control_dependencies");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(PASS_THROUGH)) {
      if (rewriter.canRedefine(node)) {
        rewriter.redefineAsIdentity(node, 0);
      }
    }
    for (int node : body.nodesWithOp(REPORTS)) {
      if (rewriter.canRedefine(node)
          && !rewriter.graph().protection().isProtected(body, node)
          && !writesFile(body, node)) {
        int[] dependencies = rewriter.dependenciesOn(body.dataInputs(node));
        if (dependencies != null) {
          rewriter.redefine(node, NodeSpec.of("NoOp").controls(dependencies));
        }
      }
    }
    for (int node : body.nodesWithOp(HOLD_GRADIENTS)) {
      if (body.attrs(node).hasAnnotations() && !rewriter.isFed(node)) {
        TRAINING_ATTRS.forEach(attr -> rewriter.removeAttr(node, attr));
      }
    }
  }

  private static boolean writesFile(Body body, int node) {
    return body.attrs(node).string("output_stream").startsWith("file://");
  }
}
