package dev.graphmill.passes.loops;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Liveness;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.passes.functions.BodyCopy;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.tensorflow.proto.DataType;

/**
 * Work that gives the same result in every round of a While is done once, before it, and handed in
 * as a new variable. The loop may make no round at all, so unless it is known to, only work that
 * cannot fail is moved.
 */
public final class HoistInvariants extends LoopPass {
  private static final OpSet COSTLY =
      OpSet.of(
          "MatMul",
          "BatchMatMulV2",
          "Einsum",
          "Conv2D",
          "Transpose",
          "Softmax",
          "Tanh",
          "Sigmoid",
          "Exp");
  private static final OpSet INFALLIBLE =
      OpSet.of(
          "Identity",
          "Shape",
          "Neg",
          "Abs",
          "Square",
          "Sqrt",
          "Rsqrt",
          "Exp",
          "Log",
          "Tanh",
          "Sigmoid",
          "Relu");

  /** A new variable costs three ops in each round, so fewer cheap nodes than this stay. */
  private static final int FEWEST_CHEAP_NODES = 4;

  public HoistInvariants() {
    super(new PassInfo("hoist-invariants", "Moves loop-invariant work out of a While."));
  }

  @Override
  void run(Loop loop) {
    Body step = loop.step;
    boolean runs = loop.trips() > 0;
    BitSet invariant = new BitSet();
    int[] work = new int[step.size()];
    BitSet varies =
        new BitSet(); // from run to run: what is made of constants alone is left to folding
    for (int node : step.topologicalOrder()) {
      if (loop.isFixed(Output.of(node))) {
        invariant.set(node, !step.hasControlInputs(node));
        varies.set(node, step.is(node, Ops.ARGUMENT));
      } else if (step.isNode(node)
          && step.is(node, Ops.PURE)
          && !step.hasControlInputs(node)
          && step.attrs(node).hasOnlyHints()
          && step.dataInputs(node).stream().allMatch(input -> invariant.get(input.node()))
          && (runs || cannotFail(loop, node))) {
        invariant.set(node);
        work[node] = step.is(node, COSTLY) ? FEWEST_CHEAP_NODES : 1;
        for (Output input : step.dataInputs(node)) {
          work[node] = Math.min(FEWEST_CHEAP_NODES, work[node] + work[input.node()]);
          varies.set(node, varies.get(node) || varies.get(input.node()));
        }
      }
    }
    Set<Output> moved = new LinkedHashSet<>();
    for (int node : step.topologicalOrder()) {
      for (Output input : invariant.get(node) ? List.<Output>of() : step.dataInputs(node)) {
        if (varies.get(input.node())
            && work[input.node()] >= FEWEST_CHEAP_NODES
            && step.outputType(input) == DataType.DT_FLOAT) {
          moved.add(input);
        }
      }
    }
    if (moved.isEmpty()) {
      return;
    }
    if (loop.outside.isProtected(loop.node) || !loop.outside.maySharpenShapes(loop.node)) {
      loop.decline(
          (loop.outside.isProtected(loop.node) ? Refusal.PROTECTED : Refusal.SHARPER_SHAPES)
              .label());
    } else {
      hoist(loop, List.copyOf(moved));
    }
  }

  private static boolean cannotFail(Loop loop, int node) {
    Body step = loop.step;
    if (step.is(node, INFALLIBLE)) {
      return true;
    }
    if (step.dataInputCount(node) != 2 || !loop.isFixed(step.input(node, 0))) {
      return false;
    }
    Shape rows = loop.shapeOf(step.input(node, 0));
    return rows.rank() == 2 && loop.isProduct(node, rows.dim(1));
  }

  private static void hoist(Loop loop, List<Output> moved) {
    Body step = loop.step;
    Liveness needed = new Liveness(step);
    moved.forEach(tensor -> needed.keep(tensor.node()));
    BodyCopy copy = new BodyCopy(loop.caller, loop.node, step);
    for (int node : step.topologicalOrder()) {
      if (needed.isKept(node) && step.isNode(node)) {
        NodeSpec spec =
            NodeSpec.movedCopyOf(step, node)
                .inputs(step.dataInputs(node).stream().map(copy::translate).toList());
        copy.bind(node, loop.outside.unreviewed().add(loop.node, "hoisted", spec));
        loop.outside.graph().noteSharperShapes(loop.caller, copy.translate(Output.of(node)).node());
      } else if (needed.isKept(node)) {
        copy.bind(node, loop.first(step.position(node)));
      }
    }
    Body wider = LoopVariables.append(loop, moved.stream().map(copy::translate).toList());
    int[] arguments = wider.arguments();
    for (int index = 0; index < moved.size(); index++) {
      Output old =
          new Output(wider.find(step.name(moved.get(index).node())), moved.get(index).port());
      loop.outside
          .graph()
          .of(wider)
          .unreviewed()
          .replaceUses(old, Output.of(arguments[loop.arguments.length + index]));
    }
  }
}
