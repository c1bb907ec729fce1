package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;
import static dev.graphmill.rewrite.NodePattern.any;
import static dev.graphmill.rewrite.NodePattern.constant;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Capture;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.NodePattern;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.tensor.Tensor;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tensorflow.proto.DataType;

/**
 * A layer normalization becomes {@code d = x - mean; d * rsqrt(mean(d * d) + epsilon) * gamma +
 * beta}. Keras spells it in two ways that go over the whole tensor more often: with the factors
 * multiplied out, or as a batch normalization in training mode with one channel for each row.
 */
public final class SimplifyLayerNorm extends PatternPass {
  private static final OpSet ADD = OpSet.of("Add", "AddV2");
  private static final OpSet FILL = OpSet.of("Fill");
  private static final Capture X = new Capture();
  private static final Capture MEAN = new Capture();
  private static final Capture FACTOR = new Capture();
  private static final Capture SAME_FACTOR = new Capture();
  private static final Capture RSQRT = new Capture();
  private static final Capture GAMMA = new Capture();
  private static final Capture BETA = new Capture();
  private static final Capture SQUARES = new Capture();
  private static final Capture SCALED = new Capture();
  private static final Capture SCALED_MEAN = new Capture();
  private static final Capture SHIFT = new Capture();
  private static final Capture NORM = new Capture();
  private static final Capture ROWS = new Capture();

  private static final NodePattern SCALED_INPUT =
      op("Mul")
          .as(SCALED)
          .operands(
              any().as(X),
              op("Mul")
                  .as(FACTOR)
                  .operands(
                      constant().as(GAMMA),
                      op("Rsqrt")
                          .as(RSQRT)
                          .input(
                              0,
                              op(ADD)
                                  .operands(
                                      constant(),
                                      op("Mean").input(0, op("SquaredDifference").as(SQUARES))))));
  private static final NodePattern SHIFTED_MEAN =
      op("Sub")
          .as(SHIFT)
          .input(0, constant().as(BETA))
          .input(1, op("Mul").as(SCALED_MEAN).operands(op("Mean").as(MEAN), any().as(SAME_FACTOR)));

  public SimplifyLayerNorm() {
    super(
        new PassInfo(
                "simplify-layer-norm",
                "Computes a layer normalization in fewer passes over the tensor.")
            .mayChange("Float results, by about 1e-5.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION),
        op(ADD).operands(SCALED_INPUT, SHIFTED_MEAN).becomes(SimplifyLayerNorm::centreFirst),
        op("Reshape")
            .input(
                0,
                op(Ops.FUSED_BATCH_NORM)
                    .as(NORM)
                    .input(0, op("Reshape").as(ROWS).input(0, any().as(X))))
            .becomes(SimplifyLayerNorm::fromBatchNorm));
  }

  /** {@code x * f + (beta - mean * f)} is {@code (x - mean) * f + beta}. */
  private static void centreFirst(Match match, Edit edit) {
    Body body = match.body();
    Output x = match.tensor(X);
    int squares = match.node(SQUARES);
    if (!match.tensor(FACTOR).equals(match.tensor(SAME_FACTOR))
        || !Set.copyOf(body.dataInputs(squares))
            .equals(Set.copyOf(List.of(x, match.tensor(MEAN))))) {
      return;
    }
    if (body.outputType(x) != DataType.DT_FLOAT) {
      edit.refuse("not-float32");
    }
    NodeBuilder build = new NodeBuilder(edit, match.root());
    Output centred = build.add(real("Sub", x, match.tensor(MEAN)));
    Output scaled =
        build.add(
            real("Mul", build.add(real("Mul", centred, match.tensor(RSQRT))), match.tensor(GAMMA)));
    Stream.of(SCALED, SCALED_MEAN, SHIFT)
        .forEach(part -> edit.claim(match.node(part)).skip(match.node(part)));
    edit.regroups(match.root())
        .skip(match.node(FACTOR))
        .redefine(squares, real("Square", centred))
        .redefine(match.root(), real("AddV2", scaled, match.tensor(BETA)));
  }

  private static void fromBatchNorm(Match match, Edit edit) {
    Rewriter rewriter = match.rewriter();
    Body body = match.body();
    int norm = match.node(NORM);
    Attrs attrs = body.attrs(norm);
    if (!attrs.bool("is_training")
        || !attrs.string("data_format").equals("NCHW")
        || match.tensor(NORM).port() != 0
        || !isFilledWith(rewriter, body.input(norm, 1), 1)
        || !isFilledWith(rewriter, body.input(norm, 2), 0)) {
      return;
    }
    Shape rows = rewriter.shapes().shape(match.tensor(ROWS));
    long width = rewriter.shapes().shape(match.tensor(X)).dim(-1);
    if (attrs.type("T") != DataType.DT_FLOAT) {
      edit.refuse("not-float32");
    } else if (width <= 0
        || rows.rank() != 4
        || rows.dim(0) != 1
        || rows.dim(2) != width
        || rows.dim(3) != 1) {
      edit.refuse("not-over-last-axis");
    }
    NodeBuilder build = new NodeBuilder(edit, norm);
    Output lastAxis = build.integers(-1);
    UnaryOperator<Output> mean =
        values ->
            build.add(
                real("Mean", values, lastAxis)
                    .attr("Tidx", DataType.DT_INT32)
                    .attr("keep_dims", true));
    Output centred = build.add(real("Sub", match.tensor(X), mean.apply(match.tensor(X))));
    Output variance = mean.apply(build.add(real("Square", centred)));
    Output padded =
        build.add(real("AddV2", variance, build.scalar(DataType.DT_FLOAT, attrs.real("epsilon"))));
    edit.regroups(match.root())
        .claim(norm)
        .skip(norm)
        .skip(match.node(ROWS))
        .setInput(
            match.root(), 0, build.add(real("Mul", centred, build.add(real("Rsqrt", padded)))));
    IntStream.of(1, 2)
        .map(slot -> body.inputNode(norm, slot))
        .filter(node -> body.is(node, FILL))
        .forEach(edit::skip);
  }

  private static boolean isFilledWith(Rewriter rewriter, Output tensor, double wanted) {
    Body body = rewriter.body();
    boolean fills = body.is(tensor.node(), FILL) && !rewriter.isFed(tensor.node());
    Tensor value = rewriter.constantValue(fills ? body.input(tensor.node(), 1) : tensor);
    return value != null && value.size() > 0 && value.isUniform() && value.getDouble(0) == wanted;
  }
}
