package dev.graphmill.facts.fusion;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Site;
import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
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
  /** TensorFlow's optimizer neither removes a node with this attribute nor looks through it. */
  public static final String KEEP = "_grappler_do_not_remove";

  /** One input of a node. */
  public record Edge(Body body, int node, int slot) {
    /** Whether the node's control inputs must move to the cut, because they would be lost. */
    public boolean takesControls() {
      return (body.is(node, Ops.FUSED_BATCH_NORM) && body.hasControlInputs(node))
          || BranchTraps.mayLoseControls(body, node);
    }
  }

  /**
   * One kind of trap.
   *
   * @param lastOps the ops that the pattern may end in
   * @param toCut gives, for such a node, the operands whose edges must be cut
   */
  record Trap(OpSet lastOps, Function<Operand, Stream<Operand>> toCut) {}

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
  public Set<Edge> edgesToCut(Supplier<OptimizerTraps> original) {
    List<Operand> found = find(ALL);
    List<Operand> doubtful = find(LinearTraps.FOR_ODD_SIZES);
    if (!doubtful.isEmpty()) {
      List<Operand> before = original.get().find(LinearTraps.FOR_ODD_SIZES);
      if (doubtful.size() > before.size() || before.stream().anyMatch(Operand::isHeldBack)) {
        found.addAll(doubtful);
      }
    }
    return found.stream()
        .map(Operand::edge)
        .filter(edge -> edge.body().isRewritable())
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private List<Operand> find(List<Trap> traps) {
    OpSet lastOps = OpSet.of().union(traps.stream().map(Trap::lastOps).toArray(OpSet[]::new));
    List<Operand> found = new ArrayList<>();
    for (Body body : graph.bodies()) {
      Deadline.check();
      for (int node : body.isRewritable() ? body.nodesWithOp(lastOps) : new int[0]) {
        Operand last = Operand.start(this, body, node);
        for (Trap trap : traps) {
          if (last.is(trap.lastOps())) {
            trap.toCut().apply(last).forEach(found::add);
          }
        }
      }
    }
    return found;
  }
}
