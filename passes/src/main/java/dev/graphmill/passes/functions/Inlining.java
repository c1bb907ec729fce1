package dev.graphmill.passes.functions;

import dev.graphmill.facts.effects.Ancestry;
import dev.graphmill.facts.effects.CallNeeds;
import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Liveness;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.wire.Span;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * Decides whether a function's body may stand in the place of a node that runs it. For one pass.
 */
final class Inlining {
  /** How TensorFlow's quantizer, and ours, name functions that converters look for. */
  private static final String COMPOSITE_PREFIX = "composite_";

  private static final Span FALSE = Span.of(AttrValues.of(false).toByteArray());

  private static final OpSet RANDOM =
      OpSet.of("RandomUniform", "RandomUniformInt", "RandomStandardNormal", "TruncatedNormal");

  private static final OpSet MOVABLE = FunctionOps.RELOCATABLE.union(RANDOM);

  private final GraphRewriter graph;
  private final CallGraph calls;
  private CallNeeds needs;
  private final Set<Body> inlined = new HashSet<>();
  private final Set<GraphFunction> seeded = new HashSet<>();
  private final Map<GraphFunction, Optional<String>> obstacles = new HashMap<>();

  Inlining(GraphRewriter graph) {
    this.graph = graph;
    this.calls = graph.calls();
    this.needs = new CallNeeds(graph.effects());
    for (GraphFunction function : calls.calleesFirst()) {
      Body body = function.body();
      if (calls.callees(body).stream().anyMatch(seeded::contains) || Functions.hasSeededOp(body)) {
        seeded.add(function);
      }
    }
  }

  static List<GraphFunction> callersFirst(CallGraph calls) {
    List<GraphFunction> order = new ArrayList<>(calls.calleesFirst());
    Collections.reverse(order);
    return order;
  }

  /** Inlines a function that has one call, and no obstacle. */
  void inlineOnlyCall(Rewriter caller, int call, GraphFunction function) {
    if (Inliner.inline(caller, call, function.body()) != null) {
      inlined.add(function.body());
      forget(caller.body());
    }
  }

  /** Whether the body has been copied over its only call, so that nothing runs it any more. */
  boolean wasInlined(Body body) {
    return inlined.contains(body);
  }

  /** Call after an edit of a body that may yet be inlined itself. */
  void forget(Body body) {
    if (body.function() != null) {
      obstacles.remove(body.function());
      needs = new CallNeeds(graph.effects());
    }
  }

  /** Whether the function goes once its one call is inlined. */
  boolean isCalledOnce(GraphFunction function) {
    return calls.sites(function).size() == 1 && graph.isPrivate(function, calls);
  }

  /** The same, but a call does not count if it is in a function that nothing calls any more. */
  boolean isCalledOnceFromUsedCode(GraphFunction function) {
    return graph.isPrivate(function, calls)
        && calls.sites(function).stream()
                .map(site -> site.body().function())
                .filter(
                    caller ->
                        caller == null
                            || !calls.sites(caller).isEmpty()
                            || !graph.isPrivate(caller, calls))
                .limit(2)
                .count()
            == 1;
  }

  /**
   * A seeded op draws from a stream that belongs to its kernel, and which nodes share a kernel
   * depends on how they are called.
   */
  boolean drawsSeededNumbers(GraphFunction function) {
    return seeded.contains(function);
  }

  /** Why no call of the function may be inlined; null if it depends on the call. */
  @Nullable String obstacle(GraphFunction function) {
    return obstacles
        .computeIfAbsent(function, same -> Optional.ofNullable(findObstacle(function)))
        .orElse(null);
  }

  private @Nullable String findObstacle(GraphFunction function) {
    if (calls.isMentioned(function) || !isPlain(function)) {
      return "function-is-marked";
    } else if (!FunctionOps.holdsOnly(function.body(), MOVABLE)) {
      return "holds-unmovable-op";
    } else if (drawsSeededNumbers(function)) {
      return "seeded-random-op";
    } else if (graph.hasInPlaceOps()) {
      return Refusal.IN_PLACE_OPS.label();
    } else if (hasLooseEffect(function.body())) {
      return Refusal.CHANGES_WHAT_RUNS.label();
    }
    return graph.of(function.body()).returnsUnfusable() ? Refusal.FUSED_KERNEL.label() : null;
  }

  /** No attribute asks for the function to stay whole. */
  static boolean isPlain(GraphFunction function) {
    return !function.name().startsWith(COMPOSITE_PREFIX)
        && function.attrs().entries().stream()
            .allMatch(
                attr ->
                    FunctionOps.DESCRIPTIVE_ATTRS.contains(attr.key())
                        || attr.value().equals(FALSE));
  }

  private boolean hasLooseEffect(Body body) {
    Liveness needed = new Liveness(body);
    needed.keepAll(body.results());
    needed.keepAll(body.controlResults());
    return Arrays.stream(body.nodes())
        .anyMatch(node -> !needed.isKept(node) && !graph.effects().isHarmless(body, node));
  }

  /** Why this node, which runs the function, must stay; null if it may be inlined. */
  @Nullable String obstacle(Body body, int node, GraphFunction function) {
    Body callee = function.body();
    Attrs attrs = body.attrs(node);
    int arguments = body.dataInputCount(node) - Functions.firstArgumentSlot(body, node);
    if (arguments != callee.arguments().length
        || body.outputCount(node) != callee.results().length
        || !body.dataInputs(node).stream()
            .allMatch(input -> Types.isKnown(body.outputType(input)))) {
      return Refusal.MALFORMED.label();
    } else if (!attrs.hasOnlyHints()
        || !attrs.string("executor_type").isEmpty()
        || instantiates(attrs)) {
      return Refusal.ANNOTATED.label();
    } else if (body.dataInputs(node).stream().anyMatch(body::mayBeRef)) {
      return Refusal.READS_REFERENCE
          .label(); // TensorFlow's optimizer would move the reads past later writes
    } else if (!placesAlike(body, node, callee)) {
      return Refusal.OTHER_DEVICE.label();
    } else if (!runsSameEffects(body, node, function) || !nestedRunAlike(body, node, callee)) {
      return Refusal.CHANGES_WHAT_RUNS.label();
    }
    return null;
  }

  private static boolean instantiates(Attrs attrs) {
    return attrs.instantiatesFunction("f")
        || attrs.instantiatesFunction("then_branch")
        || attrs.instantiatesFunction("else_branch");
  }

  boolean runsSameEffects(Body body, int node, GraphFunction function) {
    return needs.runsSameEffects(body, node, function, graph.protection().isProtected(body, node));
  }

  boolean runsSameNodes(Body body, int node, GraphFunction function) {
    return needs.runsSameNodes(body, node, function, graph.protection().isProtected(body, node));
  }

  /** A call by op name runs on one device, whatever its nodes ask for. */
  private boolean placesAlike(Body body, int node, Body callee) {
    boolean placed = Arrays.stream(callee.nodes()).anyMatch(inner -> callee.deviceId(inner) != 0);
    long handles =
        IntStream.range(0, body.outputCount(node))
            .filter(port -> body.outputType(node, port) == DataType.DT_RESOURCE)
            .count();
    if (body.deviceId(node) == 0) {
      boolean joinsHandles = handles > 1 && graph.protection().isProtected(body, node);
      return !joinsHandles && (!placed || body.op(node).isRegistered());
    }
    return !placed
        && handles == 0
        && Arrays.stream(callee.nodes()).allMatch(inner -> callee.is(inner, Ops.PURE));
  }

  /**
   * Whether the callee's own calls and loops would run as before. In a partitioned call, TensorFlow
   * lowers nested calls even with its optimizer off. In a call by op name it may lower nothing.
   */
  private boolean nestedRunAlike(Body body, int node, Body callee) {
    if (!body.is(node, Ops.PARTITIONED_CALL)) {
      return (body.op(node).isRegistered() && Lowering.asksToBeLowered(body, node))
          || nothingNestedMatters(callee);
    }
    for (int inner : callee.nodes()) {
      GraphFunction nested = callee.callee(inner);
      if (nested != null
          ? tiesDevices(body, callee, inner)
          : runsOnOneOfSeveralDevices(body, callee, inner)) {
        return false;
      }
      if (nested != null && !nested.isMarked() && !runsSameNodes(callee, inner, nested)) {
        boolean goesToo =
            isCalledOnce(nested)
                && obstacle(nested) == null
                && runsSameEffects(callee, inner, nested);
        if (!goesToo) {
          return false;
        }
      }
    }
    return true;
  }

  /** Outside a partitioned call, a call by op name needs all its resources on one device. */
  private static boolean tiesDevices(Body caller, Body callee, int call) {
    return !callee.op(call).isRegistered()
        && callee.dataInputs(call).stream()
                .filter(input -> callee.outputType(input) == DataType.DT_RESOURCE)
                .count()
            > 1
        && Arrays.stream(caller.nodes()).anyMatch(node -> caller.deviceId(node) != 0);
  }

  /** So does an If, a Case or a While that is not lowered. */
  private static boolean runsOnOneOfSeveralDevices(Body caller, Body callee, int node) {
    return Lowering.isLowerable(callee, node)
        && !Lowering.asksToBeLowered(callee, node)
        && callee.dataInputs(node).stream()
                .filter(input -> callee.outputType(input) == DataType.DT_RESOURCE)
                .count()
            > 1
        && Arrays.stream(caller.nodesWithOp(Ops.VARIABLE))
                .map(caller::deviceId)
                .filter(device -> device != 0)
                .distinct()
                .count()
            > 1;
  }

  /** Whether it is all one how the loops, conditionals and calls of a function are run. */
  boolean nothingNestedMatters(Body callee) {
    Ancestry ancestry = graph.effects().of(callee);
    for (int inner : callee.nodes()) {
      if (Lowering.isLowerable(callee, inner) && ancestry.matters(inner)) {
        GraphFunction nested = callee.callee(inner);
        if (nested == null || !runsSameEffects(callee, inner, nested)) {
          return false;
        }
      }
    }
    return true;
  }
}
