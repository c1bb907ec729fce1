package dev.graphmill.passes.freeze;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.FunctionSpec;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.TensorProtos;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.TensorInfo;
import org.tensorflow.proto.TensorShapeProto;

/**
 * The top-level nodes of a signature once more, as a function, which is all that Python can call.
 * The top level stays as it is, since a server starts sooner from a flat graph.
 *
 * @param captured the top-level nodes whose values follow the inputs among its arguments
 */
record SignatureFunction(String name, Ends ends, List<Integer> captured) {
  private static final TensorShapeProto ANY_SHAPE =
      TensorShapeProto.newBuilder().setUnknownRank(true).build();

  /** The top-level tensors that a function takes and gives, in its order. */
  record Ends(List<Output> inputs, List<Output> outputs, List<TensorShapeProto> outputShapes) {}

  /** The shapes that a signature states, in the order of {@link SignatureCall#tensorsOf}. */
  static List<TensorShapeProto> shapesOf(Map<String, TensorInfo> entries) {
    List<TensorShapeProto> shapes = new ArrayList<>();
    for (TensorInfo info : new TreeMap<>(entries).values()) {
      shapes.addAll(
          info.hasName() && info.hasTensorShape()
              ? List.of(info.getTensorShape())
              : Collections.nCopies(MetaGraph.tensorNames(info).size(), ANY_SHAPE));
    }
    return shapes;
  }

  /** Adds the function. */
  static SignatureFunction copy(
      GraphRewriter rewriter, String name, Ends ends, IntPredicate isCaptured) {
    Body top = rewriter.graph().top();
    Set<Integer> inputs = ends.inputs().stream().map(Output::node).collect(Collectors.toSet());
    SortedSet<Integer> copied = new TreeSet<>();
    SortedSet<Integer> captured = new TreeSet<>();
    Deque<Integer> pending =
        ends.outputs().stream().map(Output::node).collect(Collectors.toCollection(ArrayDeque::new));
    while (!pending.isEmpty()) {
      int node = pending.pop();
      if (inputs.contains(node)) {
        continue;
      }
      if (isCaptured.test(node)) {
        captured.add(node);
      } else if (copied.add(node)) {
        if (top.is(node, Ops.VARIABLE)
            || (top.is(node, Ops.PLACEHOLDER) && top.inputCount(node) == 0)) {
          throw new IllegalStateException("Python has no object for " + top.describe(node));
        }
        IntStream.range(0, top.inputCount(node))
            .forEach(slot -> pending.push(top.inputNode(node, slot)));
      }
    }
    SignatureFunction function = new SignatureFunction(name, ends, List.copyOf(captured));
    function.fill(rewriter, copied);
    return function;
  }

  private void fill(GraphRewriter graph, SortedSet<Integer> copied) {
    Body top = graph.graph().top();
    Rewriter rewriter = addEmpty(graph, name, ends);
    int[] arguments = rewriter.body().arguments();
    Map<Integer, Integer> twins = new HashMap<>();
    List<Output> taken = argumentsOf(ends);
    IntStream.range(0, arguments.length)
        .forEach(slot -> twins.put(taken.get(slot).node(), arguments[slot]));
    for (int node : captured) {
      DataType type = top.outputType(node, 0);
      if (top.is(node, Ops.CONST) && DataTypes.isFloating(type)) {
        // In a caller's graph it is a constant again, and could complete a faulty fusion unseen.
        NodeSpec opaque =
            NodeSpec.identity(Output.of(requireNonNull(twins.get(node))), type)
                .attr(Barrier.KEEP, true);
        twins.put(node, rewriter.unreviewed().addNamed(top.name(node), opaque, ""));
      }
    }
    for (int node : copied) {
      NodeSpec spec = NodeSpec.copyOf(top, node).without(Attrs.COLOCATION);
      if (top.is(node, Ops.ANY_IDENTITY) && graph.of(top).isProtected(node)) {
        spec.attr(Barrier.KEEP, true); // or a second run would find something to remove
      }
      twins.put(node, rewriter.unreviewed().addNamed(top.name(node), spec, ""));
    }
    UnaryOperator<Output> twinOf =
        tensor -> new Output(requireNonNull(twins.get(tensor.node())), tensor.port());
    for (int node : copied) {
      rewriter
          .unreviewed()
          .setInputs(
              requireNonNull(twins.get(node)),
              top.dataInputs(node).stream().map(twinOf).toList(),
              Arrays.stream(top.controlInputs(node))
                  .map(control -> requireNonNull(twins.get(control)))
                  .toArray());
    }
    give(rewriter, ends.outputs().stream().map(twinOf).toList());
  }

  /**
   * Adds a function that calls this one, and has its inputs and some of its outputs in any order.
   */
  void addCaller(GraphRewriter graph, String callerName, Ends own) {
    Body top = graph.graph().top();
    Rewriter rewriter = addEmpty(graph, callerName, own);
    int[] arguments = rewriter.body().arguments();
    Map<Output, Output> argumentOf = new HashMap<>();
    List<Output> taken = argumentsOf(own);
    IntStream.range(0, arguments.length)
        .forEach(slot -> argumentOf.put(taken.get(slot), Output.of(arguments[slot])));
    NodeSpec spec =
        NodeSpec.of("StatefulPartitionedCall")
            .inputs(
                argumentsOf(ends).stream()
                    .map(tensor -> requireNonNull(argumentOf.get(tensor)))
                    .toList())
            .attr("Tin", AttrValues.types(argumentsOf(ends).stream().map(top::outputType).toList()))
            .attr("Tout", AttrValues.types(ends.outputs().stream().map(top::outputType).toList()))
            .attr("f", AttrValues.function(name));
    int call = rewriter.unreviewed().addNamed("StatefulPartitionedCall", spec, "");
    give(
        rewriter,
        own.outputs().stream()
            .map(tensor -> new Output(call, ends.outputs().indexOf(tensor)))
            .toList());
  }

  private List<Output> argumentsOf(Ends own) {
    return Stream.concat(own.inputs().stream(), captured.stream().map(Output::of)).toList();
  }

  /** A function with its arguments, whose results each come from a Placeholder for now. */
  private Rewriter addEmpty(GraphRewriter graph, String functionName, Ends own) {
    Body top = graph.graph().top();
    FunctionSpec spec = new FunctionSpec(functionName);
    List<Output> taken = argumentsOf(own);
    spec.arguments("argument", taken.stream().map(top::outputType).toList());
    List<DataType> types = own.outputs().stream().map(top::outputType).toList();
    List<String> results = new ArrayList<>();
    for (int slot = 0; slot < types.size(); slot++) {
      spec.node("Output" + slot, "Placeholder", List.of())
          .putAttr("dtype", AttrValues.of(types.get(slot)))
          .putAttr(Attrs.OUTPUT_SHAPES, AttrValues.shapes(List.of(own.outputShapes().get(slot))));
      results.add("Output" + slot + ":output:0");
    }
    FunctionDef.Builder function = spec.returning(results, types).build().toBuilder();
    function.getSignatureBuilder().setIsStateful(true);
    List<TensorShapeProto> shapes = new ArrayList<>();
    for (int slot = 0; slot < taken.size(); slot++) {
      int node = taken.get(slot).node();
      Attrs attrs = top.attrs(node);
      if (top.is(node, Ops.VARIABLE)) {
        function
            .getSignatureBuilder()
            .getInputArgBuilder(slot)
            .addHandleDataBuilder()
            .setDtype(attrs.type("dtype"))
            .setShape(attrs.value("shape").getShape());
      }
      shapes.add(
          top.is(node, Ops.CONST)
              ? TensorProtos.shapeOf(Shape.ofConstant(attrs).dims())
              : top.is(node, Ops.PLACEHOLDER) ? attrs.value("shape").getShape() : ANY_SHAPE);
    }
    return graph.of(
        graph
            .addFunction(function.putAttr("_input_shapes", AttrValues.shapes(shapes)).build())
            .body());
  }

  /**
   * Python takes the shapes of the results from what their nodes state, so no later run may drop
   * those.
   */
  private static void give(Rewriter rewriter, List<Output> values) {
    Body body = rewriter.body();
    int[] results = body.results();
    for (int slot = 0; slot < results.length; slot++) {
      int node = body.inputNode(results[slot], 0);
      rewriter
          .unreviewed()
          .redefine(
              node,
              NodeSpec.identity(values.get(slot), body.outputType(node, 0))
                  .inherit(body.attrs(node), Attrs.OUTPUT_SHAPES)
                  .attr(Barrier.KEEP, true));
    }
  }
}
