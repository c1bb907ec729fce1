package dev.graphmill.rewrite.driver;

import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.facts.fusion.OptimizerTraps;
import dev.graphmill.facts.xla.Clusters;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.FunctionSpec;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.PassStats;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.FusionLimits;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;

/**
 * Breaks the {@link OptimizerTraps} of a rewritten graph, each with an Identity that TensorFlow's
 * optimizer leaves in place. That copies nothing, has a gradient, and every runtime knows it.
 *
 * <p>The optimizer also keeps all that leads to such an Identity, whatever a caller fetches. If
 * that includes a control edge out of a stateful call, it lowers the call, and a caller who fetches
 * only the call's result loses its effects. There the Identity goes into a function of its own. A
 * call of that is pruned like any node, and if needed is inlined before anything is fused.
 */
final class Barriers {
  private record Place(Body body, Output tensor, List<Integer> controls) {}

  private static final String READER = "_reader";

  private Barriers() {}

  static void insert(GraphRewriter graph, Supplier<GraphRewriter> original) {
    graph.startPass(new PassStats(""));
    List<OptimizerTraps.Edge> edges = trapsOf(graph).edgesToCut(() -> trapsOf(original.get()));
    Map<Place, Output> barriers = new HashMap<>();
    BitSet afterCall =
        edges.isEmpty() ? new BitSet() : Lowering.lowersCallIfKept(graph.graph().top());
    for (OptimizerTraps.Edge edge : edges) {
      Rewriter rewriter = graph.of(edge.body());
      Place place =
          new Place(edge.body(), edge.body().input(edge.node(), edge.slot()), edge.controls());
      Function<Place, Output> add =
          at ->
              mustBePrunable(at, afterCall)
                  ? addCall(rewriter, edge.node(), at)
                  : addIdentity(rewriter, edge.node(), at);
      Output barrier =
          graph.hasInPlaceOps() ? add.apply(place) : barriers.computeIfAbsent(place, add);
      for (int control : edge.controls()) {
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

  private static boolean mustBePrunable(Place place, BitSet afterCall) {
    Body body = place.body();
    return body.function() == null
        && (afterCall.get(place.tensor().node())
            || place.controls().stream()
                .anyMatch(
                    control ->
                        afterCall.get(control) || Lowering.countsControlOutputs(body, control)));
  }

  private static Output addIdentity(Rewriter rewriter, int reader, Place place) {
    NodeSpec identity = NodeSpec.identity(place.tensor(), place.body().outputType(place.tensor()));
    if (rewriter.graph().hasInPlaceOps()) {
      // TensorFlow would merge equal barriers and then their readers, one of which may be
      // overwritten.
      identity.attr(READER, place.body().name(reader));
    }
    return addBefore(rewriter, reader, identity.attr(OptimizerTraps.KEEP, true), place.controls());
  }

  private static Output addCall(Rewriter rewriter, int reader, Place place) {
    Body body = place.body();
    Output tensor = place.tensor();
    DataType type = Types.base(body.outputType(tensor));
    FunctionSpec function = new FunctionSpec(rewriter.graph().freshFunctionName("unfused"));
    function
        .node("identity", "Identity", List.of(function.argument("input", type)))
        .putAttr("T", AttrValues.of(type))
        .putAttr(READER, AttrValues.of(body.name(reader)))
        .putAttr(OptimizerTraps.KEEP, AttrValues.of(true));
    FunctionDef marked =
        function.returning(List.of("identity:output:0"), List.of(type)).build().toBuilder()
            .putAttr(OptimizerTraps.KEEP, AttrValues.of(true))
            .build();
    String name = rewriter.graph().addFunction(marked).name();
    if (!place.controls().contains(tensor.node())) {
      return addBefore(rewriter, reader, NodeSpec.of(name, tensor), place.controls());
    }
    // Into a call, TensorFlow would drop the control edge that runs beside the data edge.
    Output waited = addBefore(rewriter, reader, NodeSpec.identity(tensor, type), place.controls());
    return addBefore(rewriter, reader, NodeSpec.of(name, waited), List.of());
  }

  private static Output addBefore(
      Rewriter rewriter, int reader, NodeSpec spec, List<Integer> controls) {
    // Outside its reader's XLA cluster, the node could lead out of that cluster and back into it.
    spec.inherit(rewriter.body().attrs(reader), Clusters.ATTR, Clusters.MARKED_ATTR);
    controls.forEach(spec::controls);
    return rewriter.unreviewed().add(reader, "unfused", spec);
  }
}
