package dev.graphmill.rewrite;

import dev.graphmill.facts.fusion.OptimizerTraps;
import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.xla.Clusters;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Breaks the {@link OptimizerTraps} of a rewritten graph, each with an Identity that TensorFlow's
 * optimizer leaves in place. That copies nothing, has a gradient, and every runtime knows it.
 */
final class Barriers {
  private record Place(Body body, Output tensor) {}

  private Barriers() {}

  static void insert(GraphRewriter graph, Supplier<GraphRewriter> original) {
    graph.startPass(new PassStats(""));
    Set<OptimizerTraps.Edge> edges = trapsOf(graph).edgesToCut(() -> trapsOf(original.get()));
    Map<Place, Output> barriers = new HashMap<>();
    for (OptimizerTraps.Edge edge : edges) {
      Rewriter rewriter = graph.of(edge.body());
      Place place = new Place(edge.body(), edge.body().input(edge.node(), edge.slot()));

      Output barrier =
          edge.takesControls() || graph.hasInPlaceOps()
              ? add(rewriter, edge.node(), place)
              : barriers.computeIfAbsent(place, same -> add(rewriter, edge.node(), same));
      for (int control :
          edge.takesControls() ? edge.body().controlInputs(edge.node()) : new int[0]) {
        rewriter.addControl(barrier.node(), control);
        rewriter.removeControl(edge.node(), control);
      }
      rewriter.setInput(edge.node(), edge.slot(), barrier);
    }
    readFetchedOutputs(graph.of(graph.graph().top()));
    for (Body body : graph.graph().bodies()) {
      if (body.function() != null && body.isRewritable()) {
        avoidInlinedNames(graph.of(body));
      }
    }
  }

  /**
   * TensorFlow names an inlined node {@code call/node}, and aborts if the calling function already
   * has a node of that name.
   */
  private static void avoidInlinedNames(Rewriter rewriter) {
    Body body = rewriter.body();
    for (int node : body.hasOp(Ops.PARTITIONED_CALL) ? body.nodes() : new int[0]) {
      String name = body.name(node);
      if (isTakenByInlining(body, name)) {
        rewriter.rename(
            node, rewriter.steps.freshName(name, other -> !isTakenByInlining(body, other)));
      }
    }
  }

  private static boolean isTakenByInlining(Body body, String name) {
    for (int slash = name.indexOf('/'); slash >= 0; slash = name.indexOf('/', slash + 1)) {
      int call = body.find(name.substring(0, slash));
      GraphFunction callee = call < 0 ? null : body.callee(call);
      if (callee != null && callee.body().find(name.substring(slash + 1)) >= 0) {
        return true;
      }
    }
    return false;
  }

  /**
   * TensorFlow turns a frozen batch norm into arithmetic if no node reads its later outputs, even
   * if a caller fetches one. So an IdentityN takes the norm's name, and reads them all.
   */
  private static void readFetchedOutputs(Rewriter rewriter) {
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
        int inner = rewriter.add(norm, "unfused", copy).node();
        List<Output> outputs =
            IntStream.range(0, top.outputCount(norm))
                .mapToObj(port -> new Output(inner, port))
                .toList();
        for (int reader : top.consumers(norm)) {
          if (Arrays.stream(top.controlInputs(reader)).anyMatch(control -> control == norm)) {
            rewriter.removeControl(reader, norm);
            rewriter.addControl(reader, inner);
          }
        }
        rewriter.setInputs(norm, top.dataInputs(norm));
        rewriter.redefine(
            norm,
            NodeSpec.of("IdentityN")
                .inputs(outputs)
                .attr("T", AttrValues.types(outputs.stream().map(top::outputType).toList())));
      }
    }
  }

  private static OptimizerTraps trapsOf(GraphRewriter graph) {
    return new OptimizerTraps(
        graph.graph(),
        graph.protection(),
        graph::shapes,
        site -> graph.of(site.body()).fusedKernels().isSupported(site.node()));
  }

  private static Output add(Rewriter rewriter, int reader, Place place) {
    NodeSpec identity = NodeSpec.identity(place.tensor(), place.body().outputType(place.tensor()));
    // Outside its reader's XLA cluster, the node could lead out of that cluster and back into it.
    identity.inherit(place.body().attrs(reader), Clusters.ATTR, Clusters.MARKED_ATTR);
    if (rewriter.graph().hasInPlaceOps()) {
      // TensorFlow would merge equal barriers and then their readers, one of which may be
      // overwritten.
      identity.attr("_reader", place.body().name(reader));
    }
    return rewriter.add(reader, "unfused", identity.attr(OptimizerTraps.KEEP, true));
  }
}
