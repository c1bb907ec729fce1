package dev.graphmill.rewrite.driver;

import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.facts.fusion.ConstantLoops;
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
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.NodeDef;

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

  private final GraphRewriter graph;
  private final Map<Place, Output> barriers = new HashMap<>();
  private final BitSet afterCall;

  /** By the attributes of their Identity. A second run would merge equal ones. */
  private final Map<NodeDef, String> functions = new HashMap<>();

  private Barriers(GraphRewriter graph) {
    this.graph = graph;
    this.afterCall = Lowering.lowersCallIfKept(graph.graph().top());
  }

  static void insert(GraphRewriter graph, Supplier<GraphRewriter> original) {
    graph.startPass(new PassStats(""));
    OptimizerTraps traps = trapsOf(graph);
    List<OptimizerTraps.Edge> edges = traps.edgesToCut(() -> trapsOf(original.get()));
    if (!edges.isEmpty()) {
      edges.forEach(new Barriers(graph)::cut);
    }
    for (Body body : graph.graph().bodies()) {
      if (body.isRewritable() && graph.mayUse("While")) {
        keepFromFolding(graph.of(body), ConstantLoops.in(body, traps));
      }
    }
  }

  /** No Identity stops this folding. But a While, which counts as stateful, is never folded. */
  private static void keepFromFolding(Rewriter rewriter, int[] loops) {
    Body body = rewriter.body();
    for (int loop : loops) {
      rewriter
          .unreviewed()
          .redefine(loop, NodeSpec.copyOf(body, loop).op("While").inputs(body.dataInputs(loop)));
    }
  }

  private void cut(OptimizerTraps.Edge edge) {
    Body body = edge.body();
    int reader = edge.node();
    List<Integer> controls = new ArrayList<>(edge.controls());
    for (Output tensor : edge.awaited()) {
      // A control edge from a call or a Switch would not say the same as the data edge.
      controls.add(barrierAt(new Place(body, tensor, List.of()), reader).node());
    }
    Output barrier = barrierAt(new Place(body, body.input(reader, edge.slot()), controls), reader);
    Rewriter rewriter = graph.of(body);
    // A conditional keeps its control inputs. Without them it would look free to a second run.
    if (!Lowering.isLowerable(body, reader)) {
      edge.controls().forEach(control -> rewriter.unreviewed().removeControl(reader, control));
    }
    rewriter.unreviewed().setInput(reader, edge.slot(), barrier);
  }

  private Output barrierAt(Place place, int reader) {
    return graph.hasInPlaceOps()
        ? add(place, reader)
        : barriers.computeIfAbsent(place, same -> add(same, reader));
  }

  private Output add(Place place, int reader) {
    Rewriter rewriter = graph.of(place.body());
    if (!mustBePrunable(place)) {
      return addIdentity(rewriter, reader, place);
    }
    Output call = addCall(rewriter, reader, place);
    afterCall.set(call.node());
    return call;
  }

  private static OptimizerTraps trapsOf(GraphRewriter graph) {
    return new OptimizerTraps(
        graph.graph(),
        graph.protection(),
        graph::shapes,
        site -> new FusionLimits(graph.of(site.body())).isSupported(site.node()));
  }

  private boolean mustBePrunable(Place place) {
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
    return addBefore(rewriter, reader, identity.attr(Barrier.KEEP, true), place.controls());
  }

  private Output addCall(Rewriter rewriter, int reader, Place place) {
    Output tensor = place.tensor();
    DataType type = Types.base(place.body().outputType(tensor));
    NodeDef.Builder identity = NodeDef.newBuilder().putAttr("T", AttrValues.of(type));
    if (graph.hasInPlaceOps()) {
      identity.putAttr(READER, AttrValues.of(place.body().name(reader)));
    }
    String name = functions.computeIfAbsent(identity.build(), attrs -> addFunction(type, attrs));
    if (!place.controls().contains(tensor.node())) {
      return addBefore(rewriter, reader, NodeSpec.of(name, tensor), place.controls());
    }
    // Into a call, TensorFlow would drop the control edge that runs beside the data edge.
    Output waited = addBefore(rewriter, reader, NodeSpec.identity(tensor, type), place.controls());
    return addBefore(rewriter, reader, NodeSpec.of(name, waited), List.of());
  }

  private String addFunction(DataType type, NodeDef attrs) {
    FunctionSpec function = new FunctionSpec(graph.freshFunctionName("unfused"));
    function
        .node("identity", "Identity", List.of(function.argument("input", type)))
        .mergeFrom(attrs)
        .putAttr(Barrier.KEEP, AttrValues.of(true));
    FunctionDef plain = function.returning(List.of("identity:output:0"), List.of(type)).build();
    return graph
        .addFunction(plain.toBuilder().putAttr(Barrier.KEEP, AttrValues.of(true)).build())
        .name();
  }

  private static Output addBefore(
      Rewriter rewriter, int reader, NodeSpec spec, List<Integer> controls) {
    // Outside its reader's XLA cluster, the node could lead out of that cluster and back into it.
    spec.inherit(rewriter.body().attrs(reader), Clusters.ATTR, Clusters.MARKED_ATTR);
    controls.forEach(spec::controls);
    return rewriter.unreviewed().add(reader, "unfused", spec);
  }
}
