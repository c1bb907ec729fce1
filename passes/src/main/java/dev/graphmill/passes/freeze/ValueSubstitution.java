package dev.graphmill.passes.freeze;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Ancestry;
import dev.graphmill.facts.effects.Functions;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.TensorShapeProto;

/**
 * Rewrites what {@link ReadOnlyUses} accepted, once a value flows where a variable did: reads
 * become ordinary ops, and functions get copies that take the value.
 */
final class ValueSubstitution {
  private record Variant(String function, Map<Integer, DataType> valueTypes) {}

  private final GraphRewriter graph;
  private final Map<Variant, String> copies = new HashMap<>();

  ValueSubstitution(GraphRewriter graph) {
    this.graph = graph;
  }

  /** The given tensors were variables, and now hold values of these types. */
  void run(Body body, Map<Output, DataType> start) {
    Map<Output, DataType> values = new HashMap<>(start);
    Rewriter rewriter = graph.of(body);
    for (int node : body.topologicalOrder()) {
      Map<Integer, DataType> slots = new TreeMap<>();
      for (int slot = 0; body.isNode(node) && slot < body.dataInputCount(node); slot++) {
        DataType type = values.get(body.input(node, slot));
        if (type != null) {
          slots.put(slot, type);
        }
      }
      DataType first = slots.get(0);
      if (first != null && body.is(node, ReadOnlyUses.RESOURCE_READS)) {
        read(rewriter, node, first);
      } else if (first != null
          && body.is(node, ReadOnlyUses.FORWARDS)
          && carriesVariable(body, node)) {
        String op = body.opName(node).replace("Ref", "");
        rewriter.unreviewed().redefine(node, bare(body, node).op(op).attr("T", first));
        IntStream.range(0, body.outputCount(node))
            .forEach(port -> values.put(new Output(node, port), first));
      } else if (!slots.isEmpty() && !ReadOnlyUses.functionsOf(body, node).isEmpty()) {
        call(rewriter, node, slots);
        if (body.is(node, Ops.WHILE)) {
          slots.forEach((slot, type) -> values.put(new Output(node, slot), type));
        }
      }
    }
  }

  private static boolean carriesVariable(Body body, int node) {
    DataType type = body.outputType(node, 0);
    return type == DataType.DT_RESOURCE || Types.isRef(type);
  }

  private static NodeSpec bare(Body body, int node) {
    return NodeSpec.copyOf(body, node)
        .without(Attrs.OUTPUT_SHAPES)
        .without("_read_only_resource_inputs")
        .without("_handle_dtypes")
        .without("_handle_shapes")
        .inputs(body.dataInputs(node));
  }

  private static void read(Rewriter rewriter, int node, DataType type) {
    Body body = rewriter.body();
    Attrs attrs = body.attrs(node);
    List<Output> inputs = body.dataInputs(node);
    NodeSpec spec =
        switch (body.opName(node)) {
          case "ResourceGather" -> {
            long batchDims = attrs.integer("batch_dims");
            Output axis =
                rewriter
                    .unreviewed()
                    .addConstant(
                        node, "axis", Tensor.scalar(DataType.DT_INT32, (double) batchDims));
            yield NodeSpec.of("GatherV2", inputs.get(0), inputs.get(1), axis)
                .attr("Tparams", type)
                .attr("Taxis", DataType.DT_INT32)
                .inherit(attrs, "Tindices", "batch_dims");
          }
          case "ResourceGatherNd" ->
              NodeSpec.of("GatherNd")
                  .inputs(inputs)
                  .attr("Tparams", type)
                  .inherit(attrs, "Tindices");
          case "VariableShape" ->
              NodeSpec.of("Shape").inputs(inputs).attr("T", type).inherit(attrs, "out_type");
          case "VarIsInitializedOp" -> {
            Output pivot =
                rewriter.unreviewed().add(node, "value", NodeSpec.identity(inputs.get(0), type));
            yield NodeSpec.constant(Tensor.scalar(DataType.DT_BOOL, 1)).controls(pivot.node());
          }
          default -> NodeSpec.identity(inputs.get(0), type);
        };
    rewriter.unreviewed().redefine(node, spec);
  }

  private void call(Rewriter rewriter, int node, Map<Integer, DataType> slots) {
    Body body = rewriter.body();
    Attrs attrs = body.attrs(node);
    boolean loop = body.is(node, Ops.WHILE);
    String typesAttr = loop ? "T" : "Tin";
    List<DataType> types = attrs.types(typesAttr);
    Map<Integer, DataType> arguments = new TreeMap<>();
    slots.forEach(
        (slot, type) -> arguments.put(slot - Functions.firstArgumentSlot(body, node), type));
    if (!types.isEmpty()) {
      // A reference is read on its way into a call, so that argument is a value already.
      arguments.keySet().removeIf(slot -> slot < 0 || types.get(slot) != DataType.DT_RESOURCE);
      arguments.forEach(types::set);
    }
    if (arguments.isEmpty()) {
      return;
    }
    NodeSpec spec = bare(body, node);
    if (!types.isEmpty()) {
      spec.attr(typesAttr, AttrValues.types(types));
    }
    if (loop && attrs.value("output_shapes").getList().getShapeCount() == types.size()) {
      spec.attr(
          "output_shapes", withUnknownShapes(attrs.value("output_shapes"), arguments.keySet()));
    }
    rewriter.unreviewed().redefine(node, spec);
    for (String name : new LinkedHashSet<>(ReadOnlyUses.functionsOf(body, node))) {
      rewriter.unreviewed().redirectCalls(node, name, copyOf(new Variant(name, arguments)));
    }
  }

  private String copyOf(Variant variant) {
    String name = copies.get(variant);
    if (name == null) {
      name = graph.freshFunctionName(variant.function() + "_frozen");
      copies.put(variant, name);
      FunctionDef original = requireNonNull(graph.graph().function(variant.function())).toProto();
      Body body = graph.addFunction(takingValues(original, name, variant.valueTypes())).body();
      Map<Output, DataType> values = new HashMap<>();
      variant
          .valueTypes()
          .forEach((slot, type) -> values.put(Output.of(body.arguments()[slot]), type));
      int[] reads = body.nodesWithOp(ReadOnlyUses.RESOURCE_READS);
      run(body, values);
      retypeResults(requireNonNull(body.function()));
      dropIdleControlResults(requireNonNull(body.function()), reads);
    }
    return name;
  }

  private static FunctionDef takingValues(
      FunctionDef original, String name, Map<Integer, DataType> valueTypes) {
    FunctionDef.Builder copy =
        original.toBuilder()
            .removeAttr("forward_function_name")
            .removeAttr("backward_function_name");
    copy.getSignatureBuilder().setName(name);
    valueTypes.forEach(
        (slot, type) -> {
          copy.getSignatureBuilder()
              .getInputArgBuilder(slot)
              .setType(type)
              .clearHandleData()
              .clearExperimentalFullType();
          copy.removeArgAttr(slot).removeResourceArgUniqueId(slot);
        });
    if (original.containsAttr("_input_shapes")) {
      copy.putAttr(
          "_input_shapes",
          withUnknownShapes(original.getAttrOrThrow("_input_shapes"), valueTypes.keySet()));
    }
    return copy.build();
  }

  /** A loop's body hands back a value where it handed back the handle. */
  private void retypeResults(GraphFunction function) {
    Body body = function.body();
    FunctionDef.Builder header = function.header().toBuilder();
    int[] results = body.results();
    for (int slot = 0; slot < results.length; slot++) {
      OpDef.ArgDef.Builder result = header.getSignatureBuilder().getOutputArgBuilder(slot);
      DataType type = body.outputType(body.input(results[slot], 0));
      if (result.getType() == DataType.DT_RESOURCE
          && Types.isKnown(type)
          && type != DataType.DT_RESOURCE) {
        result.setType(type).clearHandleData().clearExperimentalFullType();
      }
    }
    graph.setHeader(function, header.build());
  }

  /** TensorFlow lists each read as a side effect, which would keep its value from being folded. */
  private void dropIdleControlResults(GraphFunction function, int[] formerReads) {
    Body body = function.body();
    Rewriter rewriter = graph.of(body);
    Ancestry ancestry = graph.effects().withinBody(body);
    FunctionDef.Builder header = function.header().toBuilder();
    Set<String> names = new LinkedHashSet<>(header.getSignature().getControlOutputList());
    for (int result : body.controlResults()) {
      int source = body.inputNode(result, 0);
      if (Arrays.binarySearch(formerReads, source) >= 0 && !ancestry.matters(source)) {
        names.remove(body.name(result));
        rewriter.remove(result);
      }
    }
    header.getSignatureBuilder().clearControlOutput().addAllControlOutput(names);
    graph.setHeader(function, header.build());
  }

  private static AttrValue withUnknownShapes(AttrValue shapes, Set<Integer> slots) {
    AttrValue.Builder changed = shapes.toBuilder();
    for (int slot : slots) {
      if (slot < shapes.getList().getShapeCount()) {
        changed.getListBuilder().setShape(slot, TensorShapeProto.newBuilder().setUnknownRank(true));
      }
    }
    return changed.build();
  }
}
