package dev.graphmill.audit.rules;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.flow.Reachable;
import dev.graphmill.facts.serving.Execution;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Site;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.DataTypes;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * A stateless op draws anew only if its seed changes from run to run, as Keras 3's does in an
 * integer variable. This finds the nodes that follow from such a seed.
 */
final class ChangingSeeds {
  private static final OpSet ADVANCES = OpSet.of("RngReadAndSkip");
  private static final OpSet READS = OpSet.of("ReadVariableOp");
  private static final OpSet WRITES = OpSet.of("AssignVariableOp", "AssignAddVariableOp");

  private final Execution run;
  private final Map<Body, BitSet> byBody = new HashMap<>();
  private final boolean writesIntegers;

  ChangingSeeds(Execution run) {
    this.run = run;
    writesIntegers =
        run.sitesWithOp(WRITES).stream()
            .anyMatch(site -> !DataTypes.isFloating(site.attrs().type("dtype")));
  }

  boolean leadTo(Site site) {
    return after(site.body(), 0).get(site.node());
  }

  private BitSet after(Body body, int depth) {
    // A recursive call finds this entry, and ends there.
    BitSet known = byBody.putIfAbsent(body, new BitSet());
    if (known == null) {
      IntStream reads =
          Arrays.stream(body.nodesWithOp(READS))
              .filter(node -> writesIntegers && !DataTypes.isFloating(body.outputType(node, 0)));
      IntStream passedIn =
          Arrays.stream(body.arguments())
              .filter(argument -> depth < Limits.NESTING && isPassedOne(body, argument, depth));
      int[] seeds =
          IntStream.concat(
                  Arrays.stream(body.nodesWithOp(ADVANCES)), IntStream.concat(reads, passedIn))
              .toArray();
      known = computedFrom(body, seeds);
      byBody.put(body, known);
    }
    return known;
  }

  /** A node that only waits for a seed, or reads only its shape, does not change with it. */
  private static BitSet computedFrom(Body body, int[] seeds) {
    BitSet isSeed = new BitSet();
    Arrays.stream(seeds).forEach(isSeed::set);
    BitSet reached = new BitSet();
    IntPredicate changes =
        node ->
            isSeed.get(node)
                || (!body.is(node, Ops.READS_ONLY_SHAPE)
                    && body.dataInputs(node).stream().anyMatch(input -> reached.get(input.node())));
    Reachable.extend(reached, body, true, changes, seeds);
    return reached;
  }

  private boolean isPassedOne(Body function, int argument, int depth) {
    for (Site call : run.callersOf(function)) {
      Body caller = call.body();
      int slot = function.position(argument) + Functions.firstArgumentSlot(caller, call.node());
      if (slot < caller.dataInputCount(call.node())
          && !DataTypes.isFloating(function.outputType(argument, 0))
          && after(caller, depth + 1).get(caller.inputNode(call.node(), slot))) {
        return true;
      }
    }
    return false;
  }
}
