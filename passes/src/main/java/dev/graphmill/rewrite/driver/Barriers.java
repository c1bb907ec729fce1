package dev.graphmill.rewrite.driver;

import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.facts.fusion.OptimizerTraps;
import dev.graphmill.facts.xla.Clusters;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.PassStats;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.FusionLimits;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Breaks the {@link OptimizerTraps} of a rewritten graph, each with an Identity that TensorFlow's
 * optimizer leaves in place. That copies nothing, has a gradient, and every runtime knows it.
 */
final class Barriers {
  private record Place(Body body, Output tensor, List<Integer> controls) {}

  private Barriers() {}

  static void insert(GraphRewriter graph, Supplier<GraphRewriter> original) {
    graph.startPass(new PassStats(""));
    List<OptimizerTraps.Edge> edges = trapsOf(graph).edgesToCut(() -> trapsOf(original.get()));
    Map<Place, Output> barriers = new HashMap<>();
    for (OptimizerTraps.Edge edge : edges) {
      Rewriter rewriter = graph.of(edge.body());
      Place place =
          new Place(edge.body(), edge.body().input(edge.node(), edge.slot()), edge.controls());
      Output barrier =
          graph.hasInPlaceOps()
              ? add(rewriter, edge.node(), place)
              : barriers.computeIfAbsent(place, same -> add(rewriter, edge.node(), same));
      for (int control : edge.controls()) {
        rewriter.unreviewed().addControl(barrier.node(), control);
        // A conditional keeps them too. Without them it would look free to a second run.
        if (!Lowering.isLowerable(edge.body(), edge.node())) {
          rewriter.unreviewed().removeControl(edge.node(), control);
        }
      }
      rewriter.unreviewed().setInput(edge.node(), edge.slot(), barrier);
    }
  }

  private static OptimizerTraps trapsOf(GraphRewriter graph) {
    return new OptimizerTraps(
        graph.graph(),
        graph.protection(),
        graph::shapes,
        site -> new FusionLimits(graph.of(site.body())).isSupported(site.node()));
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
    return rewriter.unreviewed().add(reader, "unfused", identity.attr(OptimizerTraps.KEEP, true));
  }
}
