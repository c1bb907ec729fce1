package dev.graphmill.passes.freeze;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Rewriter;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.TensorShapeProto;

/**
 * Makes the graph read its large weights from variables. These are at the top level, where a saver
 * can restore them, so each call, conditional or loop on the way to a weight gets its handle, and
 * copies of its functions that take it. A loop leads a handle round at no cost, and a value at
 * three ops in every round.
 */
final class WeightReads {
  private static final TensorShapeProto SCALAR = TensorShapeProto.getDefaultInstance();

  /**
   * A copy of a function.
   *
   * @param added the weights whose handles are its new arguments
   * @param replaced the arguments that held a weight, and now hold its handle
   * @param handsOn whether it is a loop's step, which gives back all that it takes
   */
  private record Variant(
      GraphFunction function,
      List<LargeWeight> added,
      Map<Integer, LargeWeight> replaced,
      boolean handsOn) {}

  /**
   * The weights that a function and all below it read, how deep the calls go, and which arguments
   * end up in a loop.
   */
  private record Needs(Set<LargeWeight> weights, int depth, BitSet loopArguments) {}

  private final GraphRewriter graph;
  private final WeightSites sites;
  private final Map<GraphFunction, Needs> needs = new HashMap<>();
  private final Map<Variant, String> copies = new HashMap<>();

  private WeightReads(GraphRewriter graph, WeightSites sites) {
    this.graph = graph;
    this.sites = sites;
  }

  /** The functions that were copied stay in the library. Returns whether there are any. */
  static boolean connect(
      GraphRewriter graph, WeightSites sites, Function<LargeWeight, Output> handleOf) {
    WeightReads reads = new WeightReads(graph, sites);
    graph.calls().calleesFirst().forEach(reads::findNeeds);
    reads.connect(graph.of(graph.graph().top()), handleOf, Map.of());
    return !reads.copies.isEmpty();
  }

  private void findNeeds(GraphFunction function) {
    Body body = function.body();
    if (!body.isRewritable() || function.isMarked()) {
      return;
    }
    Set<LargeWeight> weights = new LinkedHashSet<>(sites.toPlace(graph.of(body)).values());
    int depth = 1;
    BitSet loopArguments = new BitSet();
    for (int node : body.nodesWithOp(Functions.RUNS_FUNCTIONS)) {
      for (int slot = 0; slot < body.dataInputCount(node); slot++) {
        int source = body.inputNode(node, slot);
        if (body.is(source, Ops.ARGUMENT) && leadsToLoop(body, node, slot)) {
          loopArguments.set(body.position(source));
        }
      }
      for (GraphFunction callee : functionsToCopy(graph.of(body), node)) {
        Needs inner = requireNonNull(needs.get(callee));
        weights.addAll(inner.weights());
        depth = Math.max(depth, inner.depth() + 1);
      }
    }
    if (depth <= Limits.NESTING) {
      needs.put(function, new Needs(weights, depth, loopArguments));
    }
  }

  /** None if the node cannot be given handles. */
  private List<GraphFunction> functionsToCopy(Rewriter caller, int node) {
    List<GraphFunction> functions =
        Functions.runBy(caller.body(), node).stream().map(graph.graph()::function).toList();
    return functions.stream().allMatch(needs::containsKey)
            && !WeightSites.readsFromFrame(caller, node)
        ? functions
        : List.of();
  }

  /** {@code passedIn} are the nodes that read the handles which took the place of arguments. */
  private void connect(
      Rewriter rewriter,
      Function<LargeWeight, Output> handleOf,
      Map<Integer, LargeWeight> passedIn) {
    Body body = rewriter.body();
    SortedMap<Integer, LargeWeight> own = sites.toPlace(rewriter);
    Map<Integer, LargeWeight> atHand = new HashMap<>(own);
    atHand.putAll(passedIn);
    for (int node : body.nodesWithOp(Functions.RUNS_FUNCTIONS)) {
      List<GraphFunction> functions = functionsToCopy(rewriter, node);
      List<LargeWeight> added =
          functions.stream()
              .flatMap(function -> requireNonNull(needs.get(function)).weights().stream())
              .distinct()
              .toList();
      Map<Integer, LargeWeight> replaced =
          functions.isEmpty() ? Map.of() : weightsLedRound(rewriter, node, atHand);
      if (!added.isEmpty() || !replaced.isEmpty()) {
        widen(rewriter, node, added, replaced, handleOf);
        String step = body.is(node, Ops.WHILE) ? body.attrs(node).functionName("body") : "";
        for (GraphFunction function : new LinkedHashSet<>(functions)) {
          rewriter
              .unreviewed()
              .redirectCalls(
                  node,
                  function.name(),
                  copyOf(new Variant(function, added, replaced, function.name().equals(step))));
        }
      }
    }
    own.forEach(
        (site, weight) -> {
          WeightSites.redefine(rewriter, site, read(handleOf.apply(weight), weight));
          if (body.useCount(site) == 0 && rewriter.canRemove(site)) {
            rewriter.remove(site);
          }
        });
  }

  private static NodeSpec read(Output handle, LargeWeight weight) {
    return NodeSpec.of("ReadVariableOp", handle).attr("dtype", weight.type());
  }

  /**
   * By slot: the weights that a loop takes, hands on unchanged, and gives to no one, or that a call
   * passes to a loop.
   */
  private Map<Integer, LargeWeight> weightsLedRound(
      Rewriter caller, int node, Map<Integer, LargeWeight> own) {
    Body body = caller.body();
    Map<Integer, LargeWeight> weights = new TreeMap<>();
    // Only at the top level can a caller fetch an output that no node reads.
    if (body.is(node, Ops.WHILE) && (body.function() != null || !caller.isProtected(node))) {
      Body step =
          requireNonNull(graph.graph().function(body.attrs(node).functionName("body"))).body();
      for (int slot : Functions.unchangedSlots(step).stream().toArray()) {
        int site = body.inputNode(node, slot);
        LargeWeight weight = own.get(site);
        if (weight != null && !body.isUsed(node, slot) && !body.hasControlInputs(site)) {
          weights.put(slot, weight);
        }
      }
    } else if (body.is(node, Ops.PARTITIONED_CALL)) {
      for (int slot = 0; slot < body.dataInputCount(node); slot++) {
        int site = body.inputNode(node, slot);
        LargeWeight weight = own.get(site);
        if (weight != null && !body.hasControlInputs(site) && leadsToLoop(body, node, slot)) {
          weights.put(slot, weight);
        }
      }
    }
    return weights;
  }

  private boolean leadsToLoop(Body body, int node, int slot) {
    GraphFunction callee = body.is(node, Ops.PARTITIONED_CALL) ? body.callee(node) : null;
    Needs known = callee == null ? null : needs.get(callee);
    return known == null ? body.is(node, Ops.WHILE) : known.loopArguments().get(slot);
  }

  private static void widen(
      Rewriter caller,
      int node,
      List<LargeWeight> added,
      Map<Integer, LargeWeight> replaced,
      Function<LargeWeight, Output> handleOf) {
    Body body = caller.body();
    Attrs attrs = body.attrs(node);
    boolean isLoop = body.is(node, Ops.WHILE);
    String typesAttr = isLoop ? "T" : "Tin";
    List<Output> inputs = body.dataInputs(node);
    replaced.forEach((slot, weight) -> inputs.set(slot, handleOf.apply(weight)));
    added.forEach(weight -> inputs.add(handleOf.apply(weight)));
    NodeSpec spec =
        NodeSpec.copyOf(body, node)
            .op(
                body.is(node, Ops.PARTITIONED_CALL)
                    ? "StatefulPartitionedCall"
                    : body.opName(node).replace("Stateless", ""))
            .inputs(inputs)
            .attr(
                typesAttr,
                AttrValues.types(
                    withHandles(attrs.types(typesAttr), added, replaced, DataType.DT_RESOURCE)));
    if (isLoop) {
      spec.without(Attrs.OUTPUT_SHAPES);
      List<TensorShapeProto> shapes = attrs.value("output_shapes").getList().getShapeList();
      if (!shapes.isEmpty()) {
        spec.attr("output_shapes", AttrValues.shapes(withHandles(shapes, added, replaced, SCALAR)));
      }
    }
    caller.unreviewed().redefine(node, spec);
  }

  /** A list with one entry for each argument, as it is once the handles are among them. */
  private static <T> List<T> withHandles(
      List<T> old, List<LargeWeight> added, Map<Integer, LargeWeight> replaced, T ofHandle) {
    List<T> list = new ArrayList<>(old);
    replaced.keySet().forEach(slot -> list.set(slot, ofHandle));
    list.addAll(Collections.nCopies(added.size(), ofHandle));
    return list;
  }

  private String copyOf(Variant variant) {
    String name = copies.get(variant);
    if (name == null) {
      name = graph.freshFunctionName(variant.function().name());
      copies.put(variant, name);
      Rewriter rewriter = graph.of(graph.addFunction(takingHandles(variant, name)).body());
      int[] arguments = rewriter.body().arguments();
      int[] results = rewriter.body().results();
      Map<Integer, LargeWeight> passedIn = new TreeMap<>();
      Map<LargeWeight, Output> handles = new HashMap<>();
      variant
          .replaced()
          .forEach(
              (slot, weight) -> {
                Output handle = Output.of(arguments[slot]);
                Output value =
                    Output.of(
                        rewriter
                            .unreviewed()
                            .addNamed(
                                "read_" + rewriter.body().name(handle.node()),
                                read(handle, weight),
                                ""));
                rewriter.unreviewed().replaceUses(handle, value);
                if (variant.handsOn()) {
                  rewriter.unreviewed().setInput(results[slot], 0, handle);
                }
                passedIn.put(value.node(), weight);
                handles.put(weight, handle);
              });
      int first = arguments.length - variant.added().size();
      for (int index = 0; index < variant.added().size(); index++) {
        handles.put(variant.added().get(index), Output.of(arguments[first + index]));
      }
      connect(rewriter, weight -> requireNonNull(handles.get(weight)), passedIn);
      passedIn.keySet().forEach(read -> removeIfUnread(rewriter, read));
    }
    return name;
  }

  /** The Identity that handed the value on goes too. */
  private static void removeIfUnread(Rewriter rewriter, int read) {
    Body body = rewriter.body();
    for (int reader : body.consumers(read)) {
      if (body.is(reader, Ops.IDENTITY)
          && body.useCount(reader) == 0
          && rewriter.canRemove(reader)) {
        rewriter.remove(reader);
      }
    }
    if (body.useCount(read) == 0) {
      rewriter.remove(read);
    }
  }

  private static FunctionDef takingHandles(Variant variant, String name) {
    FunctionDef.Builder copy =
        variant.function().toProto().toBuilder()
            .removeAttr("forward_function_name")
            .removeAttr("backward_function_name");
    OpDef.Builder signature = copy.getSignatureBuilder().setName(name).setIsStateful(true);
    variant
        .replaced()
        .forEach(
            (slot, weight) -> {
              describeHandle(signature.getInputArgBuilder(slot), weight);
              copy.removeArgAttr(slot);
              if (variant.handsOn()) {
                describeHandle(signature.getOutputArgBuilder(slot), weight);
              }
            });
    Iterator<String> free =
        Stream.iterate(0, number -> number + 1)
            .map(number -> "weight_" + number)
            .filter(
                one ->
                    variant.function().body().find(one) == Body.NONE
                        && !copy.containsRet(one + "_out"))
            .iterator();
    for (LargeWeight weight : variant.added()) {
      String argument = free.next();
      describeHandle(signature.addInputArgBuilder().setName(argument), weight);
      if (variant.handsOn()) {
        describeHandle(signature.addOutputArgBuilder().setName(argument + "_out"), weight);
        copy.putRet(argument + "_out", argument);
      }
    }
    List<TensorShapeProto> shapes =
        variant.function().attrs().value("_input_shapes").getList().getShapeList();
    if (shapes.size() == variant.function().signature().getInputArgCount()
        && copy.containsAttr("_input_shapes")) {
      copy.putAttr(
          "_input_shapes",
          AttrValues.shapes(withHandles(shapes, variant.added(), variant.replaced(), SCALAR)));
    }
    return copy.build();
  }

  private static void describeHandle(OpDef.ArgDef.Builder argument, LargeWeight weight) {
    argument
        .setType(DataType.DT_RESOURCE)
        .clearExperimentalFullType()
        .clearHandleData()
        .addHandleDataBuilder()
        .setDtype(weight.type())
        .setShape(weight.shape());
  }
}
