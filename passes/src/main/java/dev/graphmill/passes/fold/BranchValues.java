package dev.graphmill.passes.fold;

import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.facts.shape.Evaluator;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * The small values that follow from constants through Switches and Merges, found in one sweep. Left
 * to other passes, each conditional whose predicate comes from the one before would take a round.
 */
final class BranchValues {
  private static final OpSet SWITCH = OpSet.of("Switch");
  private static final OpSet MERGE = OpSet.of("Merge");
  private static final int MOST_ELEMENTS = 16;

  private final Rewriter rewriter;
  private final Body body;

  /** What a tensor holds whenever it is not dead. */
  private final Map<Output, Tensor> values = new HashMap<>();

  private final Set<Output> deadPorts = new HashSet<>();
  private final BitSet deadNodes = new BitSet();

  BranchValues(Rewriter rewriter) {
    this.rewriter = rewriter;
    this.body = rewriter.body();
    for (int node : body.topologicalOrder()) {
      if (body.is(node, MERGE) && !rewriter.isFed(node)) {
        merge(node);
      } else if ((body.is(node, Ops.PURE) || body.is(node, SWITCH)) && !rewriter.isFed(node)) {
        deadNodes.set(
            node,
            Lowering.runsWhole(body, node)
                && IntStream.range(0, body.inputCount(node))
                    .anyMatch(slot -> isDead(body.input(node, slot))));
        follow(node);
      }
    }
  }

  /** Null if the value is not known. */
  @Nullable Tensor of(Output tensor) {
    Tensor known = values.get(tensor);
    return known != null ? known : rewriter.constantValue(tensor);
  }

  private boolean isDead(Output tensor) {
    return deadNodes.get(tensor.node()) || deadPorts.contains(tensor);
  }

  private void merge(int node) {
    List<Output> live = body.dataInputs(node);
    live.removeIf(this::isDead);
    if (live.size() == 1 && !body.isBackEdge(live.get(0).node(), node)) {
      handOn(live.get(0), Output.of(node));
    }
  }

  private void follow(int node) {
    if (body.is(node, SWITCH)) {
      Tensor predicate = of(body.input(node, 1));
      if (predicate != null && predicate.rank() == 0 && predicate.dtype() == DataType.DT_BOOL) {
        int livePort = (int) predicate.getLong(0);
        deadPorts.add(new Output(node, 1 - livePort));
        handOn(body.input(node, 0), new Output(node, livePort));
      }
    } else if (body.is(node, Ops.IDENTITY)) {
      if (values.containsKey(body.input(node, 0))) {
        handOn(body.input(node, 0), Output.of(node));
      }
    } else if (body.is(node, Evaluator.OPS)
        && body.dataInputs(node).stream().anyMatch(values::containsKey)) {
      evaluate(node);
    }
  }

  private void evaluate(int node) {
    List<Tensor> inputs = new ArrayList<>();
    for (Output input : body.dataInputs(node)) {
      Tensor value = of(input);
      if (value == null || value.size() > MOST_ELEMENTS) {
        return;
      }
      inputs.add(value);
    }
    Evaluator evaluator = Evaluator.of(body, node, inputs);
    List<Tensor> outputs =
        evaluator.isExact() && evaluator.outputElements() <= MOST_ELEMENTS ? evaluator.run() : null;
    if (outputs != null && outputs.get(0).dtype() == body.outputType(node, 0)) {
      values.put(Output.of(node), outputs.get(0));
    }
  }

  private void handOn(Output from, Output to) {
    Tensor value = of(from);
    if (value != null && value.size() <= MOST_ELEMENTS) {
      values.put(to, value);
    }
  }
}
