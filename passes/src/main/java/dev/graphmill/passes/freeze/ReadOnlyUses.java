package dev.graphmill.passes.freeze;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Output;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

/** Decides whether a variable's handle or reference is only ever read, wherever it goes. */
final class ReadOnlyUses {
  static final OpSet RESOURCE_READS =
      OpSet.of(
          "ReadVariableOp",
          "ResourceGather",
          "ResourceGatherNd",
          "VariableShape",
          "VarIsInitializedOp");

  /** These pass input 0 on as it is, reference or handle. */
  static final OpSet FORWARDS =
      OpSet.of("Identity", "Enter", "Switch", "RefIdentity", "RefEnter", "RefSwitch");

  private record Argument(GraphFunction function, int slot, boolean returned) {}

  private final Map<Argument, Boolean> onlyRead = new HashMap<>();
  private int depth;

  /** The functions that get a node's inputs as arguments; empty if it is no call or loop. */
  static List<String> functionsOf(Body body, int node) {
    if (!body.op(node).isRegistered()) {
      return List.of(body.opName(node));
    }
    boolean passes =
        body.is(node, Ops.PARTITIONED_CALL)
            || body.is(node, Ops.WHILE)
            || body.is(node, Ops.CONDITIONAL);
    return passes ? body.attrs(node).functionNames() : List.of();
  }

  /** Whether one consumer of a variable, and all that it hands the variable on to, only read. */
  boolean onlyReads(Body body, int use) {
    Walk walk = new Walk(body, Body.NONE);
    return walk.accepts(use) && walk.finish();
  }

  private boolean onlyReads(Argument argument) {
    Boolean known = onlyRead.get(argument);
    if (known == null) {
      onlyRead.put(argument, false); // what a recursive call sees
      Body body = argument.function().body();
      known = false;
      if (body.isRewritable()
          && !argument.function().isMarked()
          && argument.slot() < body.arguments().length
          && depth < Limits.NESTING) {
        boolean hasResult = argument.returned() && argument.slot() < body.results().length;
        Walk walk = new Walk(body, hasResult ? body.results()[argument.slot()] : Body.NONE);
        walk.pending.add(Output.of(body.arguments()[argument.slot()]));
        depth++;
        known = walk.finish() && walk.returned == argument.returned();
        depth--;
      }
      onlyRead.put(argument, known);
    }
    return known;
  }

  /** Follows one variable through one body. */
  private final class Walk {
    final Deque<Output> pending = new ArrayDeque<>();
    boolean returned;
    private final Body body;

    /** The one result that a loop's body may, and must, hand the variable back in. */
    private final int ownResult;

    Walk(Body body, int ownResult) {
      this.body = body;
      this.ownResult = ownResult;
    }

    boolean finish() {
      while (!pending.isEmpty()) {
        Output handle = pending.pop();
        for (int use = body.firstUse(handle.node()); use != Body.NONE; use = body.nextUse(use)) {
          if (body.usePort(use) == handle.port() && !accepts(use)) {
            return false;
          }
        }
      }
      return true;
    }

    boolean accepts(int use) {
      int node = body.useConsumer(use);
      int slot = body.useSlot(use);
      if (!body.isNode(node)) {
        returned |= node == ownResult;
        return node == ownResult;
      }
      boolean isHandle = body.outputType(body.input(node, slot)) == DataType.DT_RESOURCE;
      if (body.is(node, FORWARDS)
          && slot == 0
          && (isHandle || Types.isRef(body.outputType(node, 0)))) {
        IntStream.range(0, body.outputCount(node))
            .forEach(port -> pending.add(new Output(node, port)));
        return true;
      }
      if (!isHandle) {
        OpSignature signature = body.op(node).signature();
        return signature != null
            && signature.def().getInputArgList().stream().noneMatch(OpDef.ArgDef::getIsRef);
      }
      return body.is(node, RESOURCE_READS) || passesToReaders(node, slot);
    }

    private boolean passesToReaders(int node, int slot) {
      List<String> names = functionsOf(body, node);
      String step = body.is(node, Ops.WHILE) ? body.attrs(node).functionName("body") : null;
      for (String name : names) {
        GraphFunction function = body.graph().function(name);
        if (function == null
            || !onlyReads(
                new Argument(
                    function, slot - Functions.firstArgumentSlot(body, node), name.equals(step)))) {
          return false;
        }
      }
      if (step != null) {
        pending.add(new Output(node, slot));
      }
      return !names.isEmpty();
    }
  }
}
