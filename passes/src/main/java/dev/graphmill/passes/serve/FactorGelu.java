package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;
import static dev.graphmill.rewrite.NodePattern.any;
import static dev.graphmill.rewrite.NodePattern.constant;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.Capture;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.NodePattern;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * Between two dense layers, {@code a * x * (Erf(c * x) + 1)} becomes {@code u * (Erf(u) + 1) * (a /
 * c)} with {@code u = c * x}. Both scales then stand next to a layer, and fold into its weights.
 * Only a GELU behind a Reshape is matched, since oneDNN fuses any other with its MatMul.
 */
public final class FactorGelu extends PatternPass {
  private static final OpSet SHAPE = OpSet.of("Shape");
  private static final Capture X = new Capture();
  private static final Capture SAME_X = new Capture();
  private static final Capture HALF = new Capture();
  private static final Capture HALVED = new Capture();
  private static final Capture FACTOR = new Capture();
  private static final Capture SCALED = new Capture();
  private static final Capture ERF = new Capture();
  private static final Capture ONE = new Capture();
  private static final Capture GATE = new Capture();
  private static final Capture GELU = new Capture();
  private static final Capture ROWS = new Capture();

  private static final NodePattern DENSE =
      op("BiasAdd")
          .input(1, constant())
          .input(0, op("Reshape").input(0, op("MatMul").input(1, constant())));

  public FactorGelu() {
    super(
        new PassInfo(
                "factor-gelu",
                "Moves a GELU's two scales next to the dense layers around it, whose weights absorb them.")
            .mayChange("Float results, by about 1e-6.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION),
        after(op("Mul").operands(DENSE.as(X), constant().as(FACTOR))).becomes(FactorGelu::factor),
        after(op("RealDiv").input(0, DENSE.as(X)).input(1, constant().as(FACTOR)))
            .becomes(FactorGelu::factor));
  }

  /** The rest of the GELU and the next product, for one spelling of {@code c * x}. */
  private static NodePattern after(NodePattern scaled) {
    NodePattern curve = op("Erf").as(ERF).input(0, scaled.as(SCALED));
    NodePattern gelu =
        op("Mul")
            .as(GELU)
            .operands(
                op("Mul").as(HALVED).operands(any().as(SAME_X), constant().as(HALF)),
                op("Add", "AddV2").as(GATE).operands(curve, constant().as(ONE)));
    return op("MatMul").input(1, constant()).input(0, op("Reshape").as(ROWS).input(0, gelu));
  }

  private static void factor(Match match, Edit edit) {
    Body body = match.body();
    Output x = match.tensor(X);
    if (!x.equals(match.tensor(SAME_X)) || match.node(HALVED) == match.node(SCALED)) {
      return;
    }
    String scaling = body.opName(match.node(SCALED));
    double given = scalar(match.value(FACTOR));
    double factor = scaling.equals("Mul") ? given : 1 / given;
    if (scalar(match.value(HALF)) != 0.5
        || scalar(match.value(ONE)) != 1
        || !(factor > 0.7 && factor < 0.71)) {
      edit.refuse("not-a-gelu");
      return;
    }
    NodeBuilder build = new NodeBuilder(edit, match.node(GELU));
    Output scaled = build.add(real(scaling, x, match.tensor(FACTOR)));
    Output gate = build.add(real("AddV2", build.add(real("Erf", scaled)), match.tensor(ONE)));
    Output rows =
        build.add(
            NodeSpec.movedCopyOf(body, match.node(ROWS))
                .inputs(
                    List.of(
                        build.add(real("Mul", scaled, gate)), body.input(match.node(ROWS), 1))));
    for (int reader : body.consumers(x.node())) {
      // A second reader of x would keep its scale out of the weights.
      if (body.is(reader, SHAPE) && body.input(reader, 0).equals(x)) {
        edit.setInput(reader, 0, scaled);
        // The Shape would now wait for all that the factor waits for, and be dead with it.
        if (body.inputCount(match.node(FACTOR)) > 0) {
          edit.refuse(Refusal.CONTROL_DEPENDENCY);
        }
      } else if (reader != match.node(SCALED) && reader != match.node(HALVED)) {
        edit.refuse(Refusal.SHARED);
      }
    }
    Stream.of(ROWS, GELU, HALVED, GATE, ERF, SCALED)
        .forEach(part -> edit.claim(match.node(part)).remove(match.node(part)));
    edit.regroups(match.root())
        .setInput(
            match.root(),
            0,
            build.add(real("Mul", rows, build.scalar(DataType.DT_FLOAT, 0.5 / factor))));
  }

  /** NaN for anything but a float32 scalar. */
  private static double scalar(@Nullable Tensor value) {
    return value != null && value.dtype() == DataType.DT_FLOAT && value.rank() == 0
        ? value.getDouble(0)
        : Double.NaN;
  }
}
