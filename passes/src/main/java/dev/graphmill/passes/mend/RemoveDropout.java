package dev.graphmill.passes.mend;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.serving.Dropout;
import dev.graphmill.facts.serving.Execution;
import dev.graphmill.facts.serving.ServedModel;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/** A {@link Dropout} that every request goes through becomes its input. */
public final class RemoveDropout implements Mend {
  private static final PassInfo INFO =
      new PassInfo(
              "remove-dropout",
              "Removes dropout that was left on, unless an input switches it or sets its rate.")
          .mayChange(
              "The answers, which become those of inference. Fine-tuning has no dropout there either.")
          .tolerance(Double.POSITIVE_INFINITY);

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    if (graph.bodies().stream().noneMatch(body -> body.hasOp(Dropout.NOISE))) {
      return;
    }
    Map<Site, Dropout> leftOn = new LinkedHashMap<>();
    Map<Site, String> declined = new LinkedHashMap<>();
    for (ServedModel.Run run : runsOf(graph, rewriter)) {
      Execution values = run.values();
      for (Site noise : values.sitesWithOp(Dropout.NOISE)) {
        List<Dropout> dropouts = Dropout.drawnBy(noise, values.scalars());
        for (Dropout dropout : dropouts) {
          Site result = new Site(dropout.body(), dropout.result());
          Execution.Need need = values.need(result);
          OptionalDouble rate = dropout.rate(values.scalars());
          if (need == Execution.Need.SOMETIMES
              || (need == Execution.Need.ALWAYS && rate.isEmpty() && !hasUnfedRate(dropout, run))) {
            declined.put(result, "set-by-an-input");
          } else if (need == Execution.Need.ALWAYS && sharesMask(dropout, dropouts, values)) {
            declined.put(result, "mask-is-shared");
          } else if (need == Execution.Need.ALWAYS
              && rate.orElse(1) > 0
              && dropout.body().isRewritable()) {
            leftOn.put(result, dropout);
          }
        }
      }
    }
    declined.forEach((site, reason) -> rewriter.of(site.body()).decline(site.node(), reason));
    leftOn.keySet().removeAll(declined.keySet());
    leftOn.values().forEach(dropout -> remove(dropout, rewriter.of(dropout.body())));
  }

  /** The signatures, or else one run from the graph's inputs to its outputs. */
  private static List<ServedModel.Run> runsOf(Graph graph, GraphRewriter rewriter) {
    MetaGraph meta = rewriter.meta();
    Protection protection = rewriter.protection();
    if (meta != null && protection.basis() == Protection.Basis.SIGNATURE) {
      return new ServedModel(graph, meta).signatures();
    }
    Body top = graph.top();
    List<Output> feeds =
        Arrays.stream(top.nodesWithOp(Ops.PLACEHOLDER))
            .filter(node -> protection.isFed(top, node))
            .mapToObj(Output::of)
            .toList();
    return List.of(
        new ServedModel.Run(
            "the outputs",
            graph,
            feeds,
            Arrays.stream(protection.outputs()).mapToObj(Output::of).toList()));
  }

  /**
   * TensorFlow 1 models often have a {@code keep_prob} placeholder that their signature forgets.
   */
  private static boolean hasUnfedRate(Dropout dropout, ServedModel.Run run) {
    if (dropout.body().function() != null) {
      return false;
    }
    Execution rate =
        Execution.ofValues(dropout.body().graph(), run.feeds(), List.of(dropout.threshold()));
    return !rate.readsAFeed() && !rate.sitesWithOp(ServedModel.NEEDS_A_FEED).isEmpty();
  }

  /** A gradient reads the mask too, and would no longer be that of the result. */
  private static boolean sharesMask(Dropout dropout, List<Dropout> ofSameNoise, Execution values) {
    return Arrays.stream(dropout.body().consumers(dropout.mask()))
        .filter(reader -> ofSameNoise.stream().noneMatch(other -> other.masked() == reader))
        .anyMatch(reader -> values.need(new Site(dropout.body(), reader)) != Execution.Need.NEVER);
  }

  private static void remove(Dropout dropout, Rewriter rewriter) {
    FormulaWriter formula = new FormulaWriter(rewriter, dropout.result());
    Output input = dropout.input();
    Output noiseShape = dropout.body().input(dropout.noise(), 0);
    if (fitsInput(dropout, noiseShape, rewriter)) {
      formula.become(NodeSpec.identity(input, formula.typeOf(input)));
    } else { // The mask may be what gives the result its shape.
      formula.become(
          formula.spec(
              "Mul", input, formula.filled(noiseShape, Tensor.scalar(formula.typeOf(input), 1))));
    }
  }

  private static boolean fitsInput(Dropout dropout, Output noiseShape, Rewriter rewriter) {
    Body body = dropout.body();
    boolean isShapeOfInput =
        body.opName(noiseShape.node()).equals("Shape")
            && body.input(noiseShape.node(), 0).equals(dropout.input());
    return isShapeOfInput || rewriter.haveSameShape(dropout.input(), Output.of(dropout.result()));
  }
}
