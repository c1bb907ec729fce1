package dev.graphmill.facts.fusion;

import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Finds the patterns that TensorFlow 2.18 and 2.19 run correctly as written, and get wrong once
 * their optimizer has been at them. Any edit may complete one, be it only by making a weight
 * constant or by dropping a control edge.
 *
 * <p>The search ignores what might still hold the optimizer back, such as a second reader, because
 * a caller's choice of fetches can prune that away. Breaking a pattern in vain costs one node.
 */
public final class OptimizerTraps {

  /**
   * One input of a node.
   *
   * @param controls the node's control inputs that the cut must wait for, or else they are lost
   * @param awaited the same for its other data inputs
   */
  public record Edge(Body body, int node, int slot, List<Integer> controls, List<Output> awaited) {}

  /**
   * One kind of trap.
   *
   * @param lastOps the ops that the pattern may end in
   * @param needs the pattern also has one of these ops, so a graph without them is not searched
   * @param toCut gives, for such a node, the operands whose edges must be cut
   */
  record Trap(
      OpSet lastOps, OpSet needs, Function<Operand, Stream<Operand>> toCut, boolean takesControls) {
    Trap(OpSet lastOps, Function<Operand, Stream<Operand>> toCut) {
      this(lastOps, lastOps, toCut, false);
    }

    Trap needing(OpSet ops) {
      return new Trap(lastOps, ops, toCut, takesControls);
    }

    Trap takingControls() {
      return new Trap(lastOps, needs, toCut, true);
    }
  }

  private record Cut(Operand operand, Trap trap) {}

  private record Input(Body body, int node, int slot) {
    Edge awaiting(List<Integer> controls, List<Output> arguments) {
      return new Edge(body, node, slot, controls, arguments);
    }
  }

  private static final List<Trap> ALL =
      Stream.of(
              ArithmeticTraps.ALL,
              LinearTraps.ALL,
              ActivationTraps.ALL,
              NormalizationTraps.ALL,
              BranchTraps.ALL)
          .flatMap(List::stream)
          .toList();
  private final Graph graph;
  final Protection protection;
  final Function<Body, Shapes> shapes;

  /** Whether the kernel that fuses this convolution or MatMul with a bias supports it. */
  final Predicate<Site> isFusable;

  public OptimizerTraps(
      Graph graph,
      Protection protection,
      Function<Body, Shapes> shapes,
      Predicate<Site> isFusable) {
    this.graph = graph;
    this.protection = protection;
    this.shapes = shapes;
    this.isFusable = isFusable;
  }

  /**
   * Edges that together break every trap, if the optimizer cannot look across them.
   *
   * @param original searches the graph as it was. It is asked for only about the common fusions
   *     that are wrong just for odd sizes at run time. Those are worth keeping, if they are not
   *     new.
   */
  public List<Edge> edgesToCut(Supplier<OptimizerTraps> original) {
    List<Cut> found = find(ALL);
    found.addAll(newlyFused(original));
    Map<Input, Edge> edges = new LinkedHashMap<>(); // an input that two traps share is cut once
    for (Cut cut : found) {
      Operand reader = cut.operand.reader();
      Input input = new Input(reader.body, reader.node, cut.operand.slot);
      if (reader.body.isRewritable() && cut.trap.takesControls) {
        edges.put(
            input, input.awaiting(controlsAtRisk(reader), BranchTraps.argumentsAtRisk(reader)));
      } else if (reader.body.isRewritable()) {
        edges.putIfAbsent(input, input.awaiting(List.of(), List.of()));
      }
    }
    return List.copyOf(edges.values());
  }

  /** The fusions that are wrong only in some runs, and that the original may have been without. */
  private List<Cut> newlyFused(Supplier<OptimizerTraps> original) {
    List<Cut> doubtful = find(LinearTraps.FOR_ODD_SIZES);
    List<Cut> scaled = find(List.of(LinearTraps.SCALED_AND_PERHAPS_GROUPED));
    List<Cut> unsupported = find(List.of(LinearTraps.UNSUPPORTED));
    List<Cut> found = new ArrayList<>();
    if (doubtful.isEmpty() && scaled.isEmpty() && unsupported.isEmpty()) {
      return found;
    }
    OptimizerTraps earlier = original.get();
    for (Trap trap : LinearTraps.FOR_ODD_SIZES) {
      List<Cut> ofKind = doubtful.stream().filter(cut -> cut.trap.equals(trap)).toList();
      if (!ofKind.isEmpty() && !earlier.fusesAtLeast(ofKind.size(), trap)) {
        found.addAll(ofKind);
      }
    }
    if (!scaled.isEmpty() && !earlier.fusesAllThatMayHaveGroups(scaled.size())) {
      found.addAll(scaled);
    }
    if (!unsupported.isEmpty()
        && (earlier.mergesConstantSwitch() || earlier.awaitsUnsupportedBias())) {
      found.addAll(unsupported);
    }
    return found;
  }

  private boolean fusesAtLeast(int count, Trap trap) {
    List<Cut> cuts = find(List.of(trap));
    return cuts.size() >= count && cuts.stream().noneMatch(cut -> cut.operand.isHeldBack());
  }

  /** A count alone would let a convolution that is pruned vouch for one that is newly fused. */
  private boolean fusesAllThatMayHaveGroups(int atLeast) {
    List<Cut> cuts = find(List.of(LinearTraps.SCALED_AND_PERHAPS_GROUPED));
    long convolutions =
        graph.bodies().stream()
            .filter(Body::isRewritable)
            .flatMap(
                body ->
                    Arrays.stream(body.nodesWithOp(LinearTraps.ANY_CONVOLUTION))
                        .mapToObj(node -> Operand.start(this, body, node)))
            .filter(LinearTraps::isPerhapsGrouped)
            .count();
    return cuts.size() >= Math.max(atLeast, convolutions)
        && cuts.stream().allMatch(cut -> LinearTraps.losesItsScale(cut.operand))
        && !mergesConstantSwitch();
  }

  /** A control edge from the bias keeps it from being fused, but goes with the node that waits. */
  private boolean awaitsUnsupportedBias() {
    return find(List.of(LinearTraps.UNSUPPORTED)).stream()
        .map(cut -> cut.operand.reader())
        .anyMatch(bias -> bias.body.isUsed(bias.node, Body.CONTROL));
  }

  /**
   * Ascending. TensorFlow drops a control edge that runs beside a data edge, and a call with side
   * effects that has no other then runs whole. A cut that kept the edge would have the call
   * lowered.
   */
  static List<Integer> controlsAtRisk(Operand node) {
    return Arrays.stream(node.body.controlInputs(node.node))
        .filter(
            source ->
                !(Lowering.countsControlOutputs(node.body, source)
                    && Lowering.losesControlEdge(node.body, source, node.node)))
        .sorted()
        .distinct()
        .boxed()
        .toList();
  }

  /**
   * The optimizer may break the graph when it folds a Switch that a Merge reads, and then fuses
   * nothing. Whether it can fold the data too depends on shapes, so only the predicate is asked.
   */
  private boolean mergesConstantSwitch() {
    Body top = graph.top();
    return Arrays.stream(top.nodesWithOp(Ops.SWITCH))
        .filter(
            node ->
                Arrays.stream(top.consumers(node)).anyMatch(reader -> top.is(reader, Ops.MERGE)))
        .anyMatch(node -> Operand.start(this, top, node).input(1).mayBeConstant());
  }

  private List<Cut> find(List<Trap> kinds) {
    List<Trap> traps =
        kinds.stream()
            .filter(trap -> graph.bodies().stream().anyMatch(body -> body.hasOp(trap.needs)))
            .toList();
    OpSet lastOps = OpSet.of().union(traps.stream().map(Trap::lastOps).toArray(OpSet[]::new));
    List<Cut> found = new ArrayList<>();
    for (Body body : graph.bodies()) {
      Deadline.check();
      for (int node : body.isRewritable() ? body.nodesWithOp(lastOps) : new int[0]) {
        Operand last = Operand.start(this, body, node);
        for (Trap trap : traps) {
          if (last.is(trap.lastOps())) {
            trap.toCut().apply(last).forEach(operand -> found.add(new Cut(operand, trap)));
          }
        }
      }
    }
    return found;
  }
}
