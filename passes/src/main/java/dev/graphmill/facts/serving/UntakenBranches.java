package dev.graphmill.facts.serving;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import java.util.Arrays;
import java.util.BitSet;

/** The tensors of one body that are dead because a Switch always goes the other way. */
final class UntakenBranches {
  private final Body body;
  private final KnownScalars scalars;
  private final BitSet deadNodes = new BitSet();

  UntakenBranches(Body body, KnownScalars scalars) {
    this.body = body;
    this.scalars = scalars;
    IntList pending = new IntList();
    Arrays.stream(body.nodesWithOp(Ops.SWITCH)).forEach(pending::add);
    while (!pending.isEmpty()) {
      int node = pending.pop();
      for (int use = body.firstUse(node); use != Body.NONE; use = body.nextUse(use)) {
        int reader = body.useConsumer(use);
        if (!deadNodes.get(reader)
            && isDead(new Output(node, body.usePort(use)))
            && (!body.is(reader, Ops.MERGE) || liveInputs(reader) == 0)) {
          deadNodes.set(reader);
          pending.add(reader);
        }
      }
    }
  }

  boolean isDead(Output tensor) {
    if (deadNodes.get(tensor.node())) {
      return true;
    }
    return body.is(tensor.node(), Ops.SWITCH)
        && tensor.port() != Body.CONTROL
        && scalars.input(body, tensor.node(), 1).stream().anyMatch(taken -> taken != tensor.port());
  }

  /** How many branches can reach a Merge. The next round of a loop is no branch. */
  long liveInputs(int merge) {
    return body.dataInputs(merge).stream()
        .filter(input -> !isDead(input) && !body.isBackEdge(input.node(), merge))
        .count();
  }
}
