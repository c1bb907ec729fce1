package dev.graphmill.passes.serve;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.tensorflow.proto.FunctionDefLibrary;
import org.tensorflow.proto.RegisteredGradient;

/** Drops the library's custom gradients, whose functions a loader would import and never run. */
public final class PruneGradients implements Pass {

  private static final PassInfo INFO =
      new PassInfo("prune-gradients", "Removes custom gradient functions that no node refers to.");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    FunctionDefLibrary gradients = graph.gradients();
    if (gradients.getRegisteredGradientsCount() == 0) {
      return;
    }
    Set<String> asked = new HashSet<>();
    for (Body body : graph.bodies()) {
      Arrays.stream(body.nodes())
          .forEach(node -> asked.add(body.attrs(node).string("_gradient_op_type")));
    }
    List<RegisteredGradient> kept =
        gradients.getRegisteredGradientsList().stream()
            .filter(one -> asked.contains(one.getRegisteredOpType()))
            .toList();
    if (kept.size() < gradients.getRegisteredGradientsCount()) {
      rewriter.setGradients(
          gradients.toBuilder().clearRegisteredGradients().addAllRegisteredGradients(kept).build());
    }
  }
}
