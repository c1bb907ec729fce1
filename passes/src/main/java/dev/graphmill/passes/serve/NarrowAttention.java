package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Option;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * Where only one step of an {@link Attention} is read, only that step's query is computed. Keys and
 * values are then not needed either: {@code q * transpose(x * w)} is {@code (q * transpose(w)) *
 * transpose(x)}, and {@code p * (x * w)} is {@code (p * x) * w}. So each weight meets one row, and
 * not one for every step.
 */
public final class NarrowAttention extends PatternPass {
  public static final Option<Long> LEAST_WEIGHTS =
      Option.number(
          "narrow-attention.min-weights",
          65_536,
          "A layer with fewer weights for its keys stays, since the added ops would cost what they save.");

  /** How many nodes may reshape the result, and compute shapes for that. */
  private static final int MOST_NODES = 32;

  public NarrowAttention() {
    super(
        new PassInfo(
                "narrow-attention",
                "Computes attention for the first or last step alone, where no other is read.")
            .mayChange("Float results, by about 1e-5.")
            .tolerance(1e-4)
            .options(LEAST_WEIGHTS, ErrorBudget.OPTION),
        op(OneStep.OPS)
            .where(OneStep::readsSequence)
            .input(0, op(RowWiseRegion.RESHAPE))
            .becomes(NarrowAttention::narrow));
  }

  private static void narrow(Match match, Edit edit) {
    Rewriter rewriter = match.rewriter();
    Body body = match.body();
    int slice = match.root();
    OptionalLong step = OneStep.readBy(rewriter, slice);
    int end = body.inputNode(slice, 0);
    for (int count = 0; count < MOST_NODES && body.is(end, RowWiseRegion.RESHAPE); count++) {
      end = body.inputNode(end, 0);
    }
    Attention attention = step.isEmpty() ? null : Attention.endingIn(rewriter, end);
    if (attention == null) {
      return;
    }
    List<Integer> reshaping = nodesThatOnlyLeadTo(rewriter, end, slice);
    Shape read = rewriter.shapes().input(slice, 0).shape();
    Output batch = tensorWithBatchOf(rewriter, attention.values(), read);
    // Equal numbers of steps make the batches equal too.
    boolean keepsSteps =
        read.dim(1) > 0 && read.dim(1) == rewriter.shapes().shape(Output.of(end)).dim(1);
    long width = attention.values().heads() * attention.values().size();
    if (reshaping.isEmpty()) {
      edit.refuse(Refusal.SHARED);
    } else if ((batch == null && !keepsSteps) || read.dim(2) != width) {
      edit.refuse("unknown-shape");
    } else if (attention.keys().weights().size() < rewriter.options().get(LEAST_WEIGHTS)) {
      edit.refuse("would-be-slower");
    } else {
      NodeBuilder build = new NodeBuilder(edit, slice);
      Output shares = weigh(rewriter, build, attention, step.getAsLong());
      Output target =
          batch == null || keepsSteps
              ? build.integers(-1, 1, width)
              : build.leadingSizes(
                  build.add(real("Shape", batch).attr("out_type", DataType.DT_INT32)),
                  1,
                  -1,
                  width);
      Output result = build.add(build.reshape(mix(build, shares, attention.values()), target));
      attention.products().forEach(edit::regroups);
      attention.nodes().forEach(edit::skip);
      reshaping.forEach(edit::skip);
      edit.setInput(slice, 0, result);
    }
  }

  /** The node and the reshapes and shapes after it; none if anything but the slice needs one. */
  private static List<Integer> nodesThatOnlyLeadTo(Rewriter rewriter, int first, int slice) {
    Body body = rewriter.body();
    List<Integer> found = new ArrayList<>(List.of(first));
    for (int next = 0; next < found.size(); next++) {
      int node = found.get(next);
      boolean computesNoFloats =
          body.is(node, RowWiseRegion.RESHAPE) || body.outputType(node, 0) == DataType.DT_INT32;
      if (found.size() > MOST_NODES
          || rewriter.isProtected(node)
          || !body.is(node, Ops.PURE)
          || (node != first && !computesNoFloats)) {
        return List.of();
      }
      Arrays.stream(body.consumers(node))
          .filter(reader -> reader != slice && !found.contains(reader))
          .forEach(found::add);
    }
    return found;
  }

  /**
   * The sequence that the values are made from, if they, it and the result that is read have one
   * batch size. A mask may still broadcast a batch of one. The result then has all rows as its
   * steps, and its first and last are those of the narrowed result too.
   */
  private static @Nullable Output tensorWithBatchOf(
      Rewriter rewriter, HeadProjection values, Shape read) {
    Body body = rewriter.body();
    int flatten = values.rows().node();
    // A caller who feeds the rows need not give what their sequence is made from.
    if (!body.is(flatten, RowWiseRegion.RESHAPE)
        || rewriter.isFed(flatten)
        || read.dim(0) == Shape.UNKNOWN) {
      return null;
    }
    Output sequence = body.input(flatten, 0);
    return Stream.of(sequence, Output.of(values.nodes().get(0)))
            .allMatch(tensor -> rewriter.shapes().shape(tensor).dim(0) == read.dim(0))
        ? sequence
        : null;
  }

  /** The shares that one query gives to the steps, as [batch, heads, 1, steps]. */
  private static Output weigh(
      Rewriter rewriter, NodeBuilder build, Attention attention, long step) {
    Body body = rewriter.body();
    HeadProjection queries = attention.queries();
    HeadProjection keys = attention.keys();
    Output query = queries.project(build, oneRow(build, queries.sequence(build), step));
    Output scores =
        build.add(
            real("BatchMatMulV2", keys.backward(build, query), keys.sequence(build))
                .attr("adj_y", true));
    Tensor bias = keys.bias();
    if (bias != null) {
      Output shift = sum(build, build.add(real("Mul", query, build.constant(bias))));
      scores = build.add(real("AddV2", scores, shift));
    }
    Output shares = withAxis(build, scores, 2);
    for (Attention.Weighing weighing : attention.weighing()) {
      List<Output> inputs = body.dataInputs(weighing.node());
      for (int slot = 0; slot < inputs.size(); slot++) {
        Shape shape = rewriter.shapes().shape(inputs.get(slot));
        if (slot == weighing.slot()) {
          inputs.set(slot, shares);
        } else if (shape.rank() >= 2 && shape.dim(-2) != 1) {
          inputs.set(slot, oneRow(build, inputs.get(slot), step));
        }
      }
      shares = build.add(NodeSpec.movedCopyOf(body, weighing.node()).inputs(inputs));
    }
    return shares;
  }

  /** The values, summed by their shares, as [batch, heads, size]. */
  private static Output mix(NodeBuilder build, Output shares, HeadProjection values) {
    Output byHead = build.add(build.transpose(shares, 0, 2, 1, 3));
    Output inputs =
        build.add(real("BatchMatMulV2", byHead, withAxis(build, values.sequence(build), 1)));
    Output rows = build.integers(-1, values.heads(), values.features());
    Output mixed = values.forward(build, build.add(build.reshape(inputs, rows)));
    Tensor bias = values.bias();
    if (bias == null) {
      return mixed;
    }
    Output totals =
        build.add(build.reshape(sum(build, byHead), build.integers(-1, values.heads(), 1)));
    return build.add(real("AddV2", mixed, build.add(real("Mul", totals, build.constant(bias)))));
  }

  /** {@code x[..., :1, :]} or {@code x[..., -1:, :]}. */
  private static Output oneRow(NodeBuilder build, Output x, long step) {
    return build.add(
        real(
                "StridedSlice",
                x,
                build.integers(0, step, 0),
                build.integers(0, 1, 0),
                build.integers(1, 1, 1))
            .attr("Index", DataType.DT_INT32)
            .attr("ellipsis_mask", 0b001L)
            .attr("begin_mask", 0b100L)
            .attr("end_mask", step == 0 ? 0b100L : 0b110L));
  }

  private static Output withAxis(NodeBuilder build, Output x, int axis) {
    return build.add(
        real("ExpandDims", x, build.scalar(DataType.DT_INT32, axis))
            .attr("Tdim", DataType.DT_INT32));
  }

  private static Output sum(NodeBuilder build, Output x) {
    return build.add(
        real("Sum", x, build.integers(-1)).attr("Tidx", DataType.DT_INT32).attr("keep_dims", true));
  }
}
