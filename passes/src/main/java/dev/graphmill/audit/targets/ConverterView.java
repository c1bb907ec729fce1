package dev.graphmill.audit.targets;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.Fact;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.shape.ShapeInference;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.facts.shape.StatedShapes;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Liveness;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.limits.Deadline;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.HostEffect;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;
import dev.graphmill.tables.Subject;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * The nodes that are left once a converter has inlined calls, frozen the variables that nothing
 * writes, folded constants, and dropped checks and what no signature needs. No weight is read.
 */
final class ConverterView {
  private static final OpSet DROPPED = OpSet.of("Assert").union(Ops.NO_OP);
  private static final OpSet READS_VARIABLE =
      OpSet.of("ReadVariableOp", "ResourceGather", "VariableShape", "VarIsInitializedOp");
  private static final OpSet FROZEN_REFERENCE = OpSet.of("Variable", "VariableV2");
  private static final OpSet NEVER_FOLDED =
      OpSet.of(
              "StatelessRandomGetKeyCounter",
              "StatelessRandomGetKeyCounterAlg",
              "StatelessRandomGetAlg")
          .union(Ops.MERGE);
  private static final OpSet HANDLE = OpSet.of("VarHandleOp");
  private static final OpSet OF_SHAPE_ALONE = OpSet.of("Shape", "Size", "ZerosLike", "OnesLike");
  private static final OpSet ONLY_IF_READ =
      OpSet.of("HashTableV2", "LookupTableSizeV2")
          .union(READS_VARIABLE, FROZEN_REFERENCE, HANDLE, Ops.PLACEHOLDER, Ops.V1_CONTROL_FLOW);

  /** Each call is looked at anew. This keeps the total work linear. */
  private static final int VISITS_PER_NODE = 64;

  /**
   * What the converter knows of a tensor.
   *
   * @param origin for a resource or a list, the node that made it
   */
  private record Value(boolean constant, @Nullable Site origin) {
    static final Value COMPUTED = new Value(false, null);
    static final Value CONSTANT = new Value(true, null);
  }

  private record Demand(Inlined inlined, Output tensor) {}

  private final Protection protection;
  private final ShapeInference inference;
  private final Set<Site> writtenVariables;
  private final Deque<Demand> demands = new ArrayDeque<>();
  private final List<KeptNode> kept = new ArrayList<>();
  private long budget;

  private ConverterView(Subject subject, Set<Site> writtenVariables) {
    this.protection = subject.protection();
    this.inference = ShapeInference.withDeclaredShapes(subject.graph());
    this.writtenVariables = writtenVariables;
    this.budget = VISITS_PER_NODE * (subject.graph().nodeCount() + 1000);
    Body body = subject.graph().top();
    MetaGraph meta = subject.model().meta();
    List<String> initializers = meta == null ? List.of() : meta.initializers();
    int[] roots =
        IntStream.concat(
                Arrays.stream(protection.outputs()),
                initializers.stream().mapToInt(name -> Protection.nodeOf(body, name)))
            .filter(node -> node != Body.NONE)
            .toArray();
    Inlined top = new Inlined(body, null, Body.NONE, List.of(), List.of());
    top.demandEffects(roots);
    Arrays.stream(roots).forEach(top::demandEveryOutput);
    while (!demands.isEmpty()) {
      Demand next = demands.remove();
      next.inlined().keep(next.tensor());
    }
  }

  /** A call that cannot be inlined, such as a recursive one, is among them. */
  static List<KeptNode> keptNodes(Subject subject) {
    List<KeptNode> ifAllFrozen = new ConverterView(subject, Set.of()).kept;
    Set<Site> written = new HashSet<>();
    for (KeptNode node : ifAllFrozen) {
      if (!node.site().body().is(node.site().node(), READS_VARIABLE)) {
        node.inputs().stream()
            .map(KeptNode.Input::origin)
            .filter(Objects::nonNull)
            .filter(origin -> origin.body().is(origin.node(), HANDLE))
            .forEach(written::add);
      }
    }
    return written.isEmpty() ? ifAllFrozen : new ConverterView(subject, written).kept;
  }

  /** One body, as one call has it. */
  private final class Inlined {
    private final Body body;
    private final @Nullable Inlined caller;
    private final int call;
    private final int depth;
    private final Shapes shapes;
    private final Value[][] values;
    private final Map<Integer, List<Inlined>> callees = new HashMap<>();
    private final Set<Output> demanded = new HashSet<>();
    private final BitSet visited = new BitSet();

    Inlined(
        Body body, @Nullable Inlined caller, int call, List<Value> arguments, List<Fact> facts) {
      this.body = body;
      this.caller = caller;
      this.call = call;
      this.depth = caller == null ? 0 : caller.depth + 1;
      this.shapes = inference.calledWith(body, facts);
      this.values = new Value[body.size()][0];
      budget -= body.size();
      Deadline.check();
      int[] standIns = body.arguments();
      for (int slot = 0; slot < Math.min(standIns.length, arguments.size()); slot++) {
        values[standIns[slot]] = new Value[] {arguments.get(slot)};
      }
      for (int node : body.topologicalOrder()) {
        if (body.isNode(node)) {
          values[node] = outputsOf(node);
        }
      }
    }

    private Value valueOf(Output tensor) {
      Value[] outputs = values[tensor.node()];
      Value value =
          tensor.port() >= 0 && tensor.port() < outputs.length
              ? outputs[tensor.port()]
              : Value.COMPUTED;
      return value.constant() || shapes.fact(tensor).value() == null ? value : Value.CONSTANT;
    }

    private Shape shapeOf(Output tensor) {
      return StatedShapes.of(shapes, body, tensor);
    }

    private Value[] outputsOf(int node) {
      List<Value> inputs = body.dataInputs(node).stream().map(this::valueOf).toList();
      if (body.is(node, Ops.ANY_IDENTITY)) {
        return inputs.toArray(Value[]::new);
      }
      List<GraphFunction> functions = functionsRunBy(node);
      if (!functions.isEmpty()) {
        return inline(node, functions, inputs);
      }
      boolean constant = folds(node, inputs);
      Site origin = inputs.isEmpty() ? null : inputs.get(0).origin();
      Value[] outputs = new Value[Math.min(Math.max(0, body.outputCount(node)), Short.MAX_VALUE)];
      for (int port = 0; port < outputs.length; port++) {
        DataType type = body.outputType(node, port);
        outputs[port] =
            type == DataType.DT_RESOURCE || type == DataType.DT_VARIANT
                ? new Value(false, origin == null ? new Site(body, node) : origin)
                : new Value(constant, null);
      }
      return outputs;
    }

    private boolean folds(int node, List<Value> inputs) {
      OpSignature signature = body.op(node).signature();
      if (signature == null
          || body.is(node, NEVER_FOLDED)
          || (body.is(node, Ops.PLACEHOLDER) && isInput(node))) {
        return false;
      }
      if (body.is(node, OF_SHAPE_ALONE)
          && !inputs.isEmpty()
          && shapeOf(body.input(node, 0)).isStatic()) {
        return true;
      }
      if (body.is(node, READS_VARIABLE)) {
        return inputs.stream().allMatch(input -> input.constant() || isFrozen(input));
      }
      // The converter runs TensorFlow's own kernel for any op without state.
      boolean runnable =
          !signature.def().getIsStateful() && HostEffect.of(body.opName(node)) == null;
      return body.is(node, FROZEN_REFERENCE)
          || (runnable && inputs.stream().allMatch(Value::constant));
    }

    private boolean isInput(int node) {
      return body.dataInputCount(node) == 0 || protection.isFed(body, node);
    }

    private boolean isFrozen(Value handle) {
      Site origin = handle.origin();
      return origin != null
          && origin.body().is(origin.node(), HANDLE)
          && !writtenVariables.contains(origin);
    }

    /** A loop's body comes first. None for a node that is no call, or one that stays a call. */
    private List<GraphFunction> functionsRunBy(int node) {
      List<String> names = List.of();
      if (body.is(node, Ops.WHILE)) {
        names =
            List.of(body.attrs(node).functionName("body"), body.attrs(node).functionName("cond"));
      } else if (isConditional(node) && body.dataInputCount(node) > 0) {
        names = branchesOf(node);
      } else if (body.callee(node) != null) {
        names = List.of(Objects.requireNonNull(body.callee(node)).name());
      }
      List<GraphFunction> functions =
          names.stream().map(body.graph()::function).filter(Objects::nonNull).toList();
      boolean inlines = functions.size() == names.size() && depth < Limits.NESTING && budget > 0;
      return inlines ? functions : List.of();
    }

    private boolean isConditional(int node) {
      return body.is(node, Ops.IF) || body.is(node, Ops.CASE);
    }

    private List<String> branchesOf(int node) {
      List<String> branches =
          body.is(node, Ops.IF)
              ? List.of(
                  body.attrs(node).functionName("else_branch"),
                  body.attrs(node).functionName("then_branch"))
              : body.attrs(node).value("branches").getList().getFuncList().stream()
                  .map(branch -> branch.getName())
                  .toList();
      Tensor choice = shapes.input(node, 0).value();
      if (choice == null || choice.shape().length != 0 || branches.isEmpty() || !isChoice(choice)) {
        return branches;
      }
      long index = choice.toLongs()[0];
      return List.of(
          branches.get(index >= 0 && index < branches.size() ? (int) index : branches.size() - 1));
    }

    private Value[] inline(int node, List<GraphFunction> functions, List<Value> inputs) {
      boolean loops = body.is(node, Ops.WHILE);
      List<Value> arguments = new ArrayList<>();
      List<Fact> facts = new ArrayList<>();
      for (int slot = isConditional(node) ? 1 : 0; slot < inputs.size(); slot++) {
        boolean changes = loops && !passesOn(functions.get(0).body(), slot);
        arguments.add(changes ? new Value(false, inputs.get(slot).origin()) : inputs.get(slot));
        facts.add(changes ? shapes.fact(new Output(node, slot)) : shapes.input(node, slot));
      }
      List<Inlined> inside =
          functions.stream()
              .map(function -> new Inlined(function.body(), this, node, arguments, facts))
              .toList();
      callees.put(node, inside);
      if (loops) {
        return arguments.toArray(Value[]::new);
      }
      Inlined first = inside.get(0);
      boolean decided = inside.size() == 1;
      return Arrays.stream(first.body.results())
          .mapToObj(result -> first.valueOf(first.body.input(result, 0)))
          .map(value -> decided ? value : new Value(false, value.origin()))
          .toArray(Value[]::new);
    }

    /** Control edges alone keep only the nodes that have an effect. */
    private void demandEffects(int[] roots) {
      Liveness runs = new Liveness(body);
      runs.keepAll(roots);
      for (int node : runs.inOrderFound()) {
        List<Inlined> inside = callees.get(node);
        if (inside != null) {
          inside.forEach(Inlined::demandOwnEffects);
        } else if (hasEffect(node)) {
          demandEveryOutput(node);
        }
      }
    }

    private void demandOwnEffects() {
      demandEffects(
          IntStream.concat(Arrays.stream(body.results()), Arrays.stream(body.controlResults()))
              .toArray());
    }

    private boolean hasEffect(int node) {
      OpSignature signature = body.op(node).signature();
      return body.isNode(node)
          && !body.is(node, ONLY_IF_READ)
          && !body.is(node, DROPPED)
          && (signature == null || signature.def().getIsStateful());
    }

    private void demandEveryOutput(int node) {
      IntStream.range(0, Math.max(1, values[node].length))
          .forEach(port -> demand(new Output(node, port)));
    }

    private void demand(Output tensor) {
      if (demanded.add(tensor)) {
        demands.add(new Demand(this, tensor));
      }
    }

    private void demandResult(int port) {
      int[] results = body.results();
      if (port >= 0 && port < results.length) {
        demand(body.input(results[port], 0));
      }
    }

    private void keep(Output tensor) {
      int node = tensor.node();
      if (valueOf(tensor).constant() || body.is(node, DROPPED)) {
        return;
      }
      if (body.is(node, Ops.ARGUMENT) && caller != null) {
        caller.demandInput(call, body.position(node) + (caller.isConditional(call) ? 1 : 0));
        if (caller.body.is(call, Ops.WHILE)) {
          caller.demand(new Output(call, body.position(node)));
        }
      } else if (body.is(node, Ops.ANY_IDENTITY)) {
        demandInput(node, tensor.port());
      } else if (callees.containsKey(node)) {
        keepCall(tensor, callees.get(node));
      } else if (body.isNode(node) && !visited.get(node)) {
        visited.set(node);
        body.dataInputs(node).forEach(this::demand);
        kept.add(
            new KeptNode(
                new Site(body, node), body.dataInputs(node).stream().map(this::describe).toList()));
        if (caller != null) {
          caller.keepControl(call);
        }
      }
    }

    private void keepCall(Output tensor, List<Inlined> inside) {
      if (body.is(tensor.node(), Ops.WHILE)) {
        demandInput(tensor.node(), tensor.port());
        inside.get(0).demandResult(tensor.port());
      } else {
        inside.forEach(callee -> callee.demandResult(tensor.port()));
      }
      keepControl(tensor.node());
    }

    /** Keeps what decides whether, or how often, the functions of a call run. */
    private void keepControl(int node) {
      List<Inlined> inside = callees.get(node);
      if (inside == null || visited.get(node)) {
        return;
      }
      visited.set(node);
      if (body.is(node, Ops.WHILE)) {
        inside.get(1).demandResult(0);
      } else if (inside.size() > 1) {
        demandInput(node, 0);
        kept.add(new KeptNode(new Site(body, node), List.of(describe(body.input(node, 0)))));
      }
      if (caller != null) {
        caller.keepControl(call);
      }
    }

    private void demandInput(int node, int slot) {
      if (slot >= 0 && slot < body.dataInputCount(node)) {
        demand(body.input(node, slot));
      }
    }

    private KeptNode.Input describe(Output tensor) {
      Value value = valueOf(tensor);
      return new KeptNode.Input(
          value.constant(), shapeOf(tensor), shapes.fact(tensor).value(), value.origin());
    }
  }

  private static boolean isChoice(Tensor scalar) {
    return scalar.dtype() == DataType.DT_BOOL || scalar.dtype() == DataType.DT_INT32;
  }

  /** Whether a loop's body returns this variable as it got it. */
  private static boolean passesOn(Body step, int slot) {
    int[] results = step.results();
    if (slot >= results.length) {
      return false;
    }
    int node = step.inputNode(results[slot], 0);
    for (int hops = 0;
        hops < step.size() && step.is(node, Ops.IDENTITY) && step.dataInputCount(node) == 1;
        hops++) {
      node = step.inputNode(node, 0);
    }
    return step.is(node, Ops.ARGUMENT) && step.position(node) == slot;
  }
}
