package dev.graphmill.facts.fusion;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.facts.effects.TripCounts;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * TensorFlow computes a StatelessWhile of constants as it prepares a session, unless the loop is
 * lowered. Each round takes more of the stack there, so a long loop crashes the process. A loop in
 * a branch that no request takes is computed too, even one that never ends.
 */
public final class ConstantLoops {
  private static final OpSet STATELESS_WHILE = OpSet.of("StatelessWhile");

  /** A stack of one megabyte overflows before 300 rounds. */
  private static final int MOST_SAFE_ROUNDS = 16;

  private ConstantLoops() {}

  /** The loops of a body that TensorFlow may compute in that way, and that may be too long. */
  public static int[] in(Body body, OptimizerTraps search) {
    return Arrays.stream(body.nodesWithOp(STATELESS_WHILE))
        .filter(node -> !Lowering.asksToBeLowered(body, node))
        .filter(node -> mayOverflow(Operand.start(search, body, node)))
        .toArray();
  }

  private static boolean mayOverflow(Operand loop) {
    List<Output> inputs = loop.body.dataInputs(loop.node);
    if (!IntStream.range(0, inputs.size()).allMatch(slot -> loop.input(slot).mayBeConstant())) {
      return false;
    }
    long rounds =
        TripCounts.ofWhile(
            loop.body, loop.node, first -> loop.input(inputs.indexOf(first)).value());
    return rounds == TripCounts.UNKNOWN || rounds > MOST_SAFE_ROUNDS || holdsALoop(loop);
  }

  /** The rounds of an inner loop add to the same stack. */
  private static boolean holdsALoop(Operand loop) {
    Graph graph = loop.body.graph();
    Body step = requireNonNull(graph.function(loop.attrs().functionName("body"))).body();
    return Arrays.stream(step.nodes()).anyMatch(node -> Lowering.isLowerable(step, node));
  }
}
