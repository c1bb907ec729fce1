package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import org.tensorflow.proto.DataType;

/**
 * A classifier reads only {@code x[:, 0]} of its last layer, and a decoder only {@code x[:, -1]}.
 * The slice moves up through the {@link RowWiseRegion} before it, which then computes that step
 * alone.
 */
public final class HoistSlices extends PatternPass {
  public HoistSlices() {
    super(
        new PassInfo(
                "hoist-slices",
                "Computes only the first or last step of a sequence, where no other is read.")
            .mayChange("The last digits of float results.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION),
        op(OneStep.OPS).where(OneStep::readsSequence).becomes(HoistSlices::hoist));
  }

  private static void hoist(Match match, Edit edit) {
    int slice = match.root();
    OptionalLong step = OneStep.readBy(match.rewriter(), slice);
    RowWiseRegion region = step.isEmpty() ? null : new RowWiseRegion(match.rewriter(), slice);
    if (region != null && region.hasProduct()) {
      Narrowing narrowing =
          new Narrowing(match.rewriter(), region, new NodeBuilder(edit, slice), step.getAsLong());
      Output oneStep = narrowing.ofSequence(match.body().input(slice, 0));
      // A product behind rows that were regrouped is out of reach, and only a slice would be added.
      if (narrowing.narrowsProduct) {
        region.layers.keySet().forEach(edit::skip);
        region.shapeNodes.forEach(edit::skip);
        edit.regroups(slice).setInput(slice, 0, oneStep);
      }
    }
  }

  /** Copies a region for one step. */
  private static final class Narrowing {
    /** A tensor, and for a matrix the Reshape that says how its rows are a batch of steps. */
    private record Wanted(Output tensor, int unflatten) {}

    private final Rewriter rewriter;
    private final Body body;
    private final RowWiseRegion region;
    private final NodeBuilder build;
    private final long step;
    private final Map<Wanted, Output> made = new HashMap<>();
    private boolean narrowsProduct;

    Narrowing(Rewriter rewriter, RowWiseRegion region, NodeBuilder build, long step) {
      this.rewriter = rewriter;
      this.body = rewriter.body();
      this.region = region;
      this.build = build;
      this.step = step;
    }

    /** The result has the shape [batch, 1, features]. */
    Output ofSequence(Output tensor) {
      return narrowed(tensor, Body.NONE);
    }

    private Output narrowed(Output tensor, int unflatten) {
      Wanted wanted = new Wanted(tensor, unflatten);
      Output known = made.get(wanted);
      if (known == null) {
        known = unflatten == Body.NONE ? newSequence(tensor) : newMatrix(tensor, unflatten);
        made.put(wanted, known);
      }
      return known;
    }

    private Output newSequence(Output tensor) {
      int node = tensor.node();
      if (!region.layers.containsKey(node)) {
        return build.add(
            real("ExpandDims", oneStepOf(tensor), build.scalar(DataType.DT_INT32, 1))
                .attr("Tdim", DataType.DT_INT32));
      }
      return body.is(node, RowWiseRegion.RESHAPE)
          ? build.add(
              build.reshape(
                  narrowed(body.input(node, 0), node),
                  build.integers(-1, 1, shapeOf(tensor).dim(2))))
          : copy(node, Body.NONE);
    }

    /** The result has the shape [batch, features]. */
    private Output newMatrix(Output tensor, int unflatten) {
      int node = tensor.node();
      long width = shapeOf(tensor).dim(1);
      boolean flattens = body.is(node, RowWiseRegion.RESHAPE);
      if (region.layers.containsKey(node) && !flattens) {
        return copy(node, unflatten);
      }
      Shape before =
          flattens && region.layers.containsKey(node)
              ? shapeOf(body.input(node, 0))
              : Shape.UNRANKED;
      if (before.dim(1) != Shape.UNKNOWN && before.dim(1) == shapeOf(Output.of(unflatten)).dim(1)) {
        return build.add(build.reshape(ofSequence(body.input(node, 0)), build.integers(-1, width)));
      }
      return oneStepOf(
          build.add(build.reshape(tensor, build.leadingSizes(body.input(unflatten, 1), 2, width))));
    }

    private Output copy(int node, int unflatten) {
      narrowsProduct |= body.is(node, RowWiseRegion.MAT_MUL);
      List<Output> inputs = body.dataInputs(node);
      for (int slot : Objects.requireNonNull(region.layers.get(node))) {
        inputs.set(slot, narrowed(inputs.get(slot), unflatten));
      }
      return build.add(NodeSpec.movedCopyOf(body, node).inputs(inputs));
    }

    private Output oneStepOf(Output sequence) {
      return build.add(
          real(
                  "StridedSlice",
                  sequence,
                  build.integers(0, step),
                  build.integers(0, step + 1),
                  build.integers(1, 1))
              .attr("Index", DataType.DT_INT32)
              .attr("begin_mask", 1L)
              .attr("end_mask", 1L)
              .attr("shrink_axis_mask", 2L));
    }

    private Shape shapeOf(Output tensor) {
      return rewriter.shapes().shape(tensor);
    }
  }
}
