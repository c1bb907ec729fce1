package dev.graphmill.rewrite.driver;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Rewriter;
import java.util.List;
import java.util.stream.IntStream;

/**
 * TensorFlow turns a frozen batch norm into arithmetic if no node reads its later outputs, even if
 * a caller fetches one. So an IdentityN takes the norm's name, and reads them all.
 */
final class FetchedNormOutputs {
  private FetchedNormOutputs() {}

  static void keep(Rewriter rewriter) {
    Body top = rewriter.body();
    Protection protection = rewriter.graph().protection();
    for (int norm : top.nodesWithOp(Ops.FUSED_BATCH_NORM)) {
      if (protection.basis() != Protection.Basis.GUESSED
          && !protection.needsOnlyFirstOutput(top, norm)
          && !rewriter.isFed(norm)
          && !top.attrs(norm).bool("is_training")) {
        NodeSpec copy =
            NodeSpec.copyOf(top, norm)
                .inputs(top.dataInputs(norm))
                .controls(top.controlInputs(norm));
        int inner = rewriter.unreviewed().add(norm, "unfused", copy).node();
        List<Output> outputs =
            IntStream.range(0, top.outputCount(norm))
                .mapToObj(port -> new Output(inner, port))
                .toList();
        // Only callers need the IdentityN, and a second run would lead other readers past it.
        rewriter.unreviewed().replaceAllUses(norm, inner);
        rewriter.unreviewed().setInputs(norm, top.dataInputs(norm));
        rewriter
            .unreviewed()
            .redefine(
                norm,
                NodeSpec.of("IdentityN")
                    .inputs(outputs)
                    .attr("T", AttrValues.types(outputs.stream().map(top::outputType).toList())));
      }
    }
  }
}
