package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;
import static dev.graphmill.rewrite.NodePattern.any;
import static dev.graphmill.rewrite.NodePattern.constant;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.graph.Output;
import dev.graphmill.rewrite.Capture;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.tensor.Tensor;
import org.tensorflow.proto.DataType;

/**
 * In a GELU, {@code Erfc(-y)} becomes {@code 1 + Erf(y)}. TensorFlow's Erf uses vector instructions
 * and its Erfc does not, so Erfc can take longer than the MatMul before it. Far below zero the sum
 * loses digits, but the GELU is then within 1e-6 of zero either way.
 */
public final class SimplifyGelu extends PatternPass {
  private static final Capture X = new Capture();
  private static final Capture SAME_X = new Capture();
  private static final Capture SCALED = new Capture();
  private static final Capture FACTOR = new Capture();
  private static final Capture HALF = new Capture();
  private static final Capture ERFC = new Capture();

  /** Models spell the square root with as few as four digits. */
  private static final double SAME_WITHIN = 1e-4;

  public SimplifyGelu() {
    super(
        new PassInfo(
                "simplify-gelu",
                "Computes a GELU with Erf, which is several times quicker than Erfc.")
            .mayChange("Float results, by about 1e-6.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION),
        op("Mul")
            .operands(
                op("Mul").operands(any().as(SAME_X), constant().as(HALF)),
                op("Erfc")
                    .as(ERFC)
                    .input(0, op("Mul").as(SCALED).operands(any().as(X), constant().as(FACTOR))))
            .becomes(SimplifyGelu::useErf));
  }

  private static void useErf(Match match, Edit edit) {
    Tensor factor = match.value(FACTOR);
    if (!match.tensor(X).equals(match.tensor(SAME_X))) {
      return;
    }
    if (factor == null || factor.dtype() != DataType.DT_FLOAT || factor.rank() > 0) {
      edit.refuse("not-float32");
      return;
    }
    Tensor half = match.value(HALF);
    if (half == null
        || half.size() != 1
        || half.getDouble(0) != 0.5
        || !(Math.abs(factor.getDouble(0) + Math.sqrt(0.5)) < SAME_WITHIN)) {
      edit.refuse("not-a-gelu"); // other constants may scale up the digits that the sum loses
      return;
    }
    int erfc = match.node(ERFC);
    NodeBuilder build = new NodeBuilder(edit, erfc);
    Output scaled =
        build.add(
            real("Mul", match.tensor(X), build.scalar(DataType.DT_FLOAT, -factor.getDouble(0))));
    edit.regroups(match.root())
        .claim(erfc)
        .skip(match.node(SCALED))
        .redefine(
            erfc,
            real("AddV2", build.add(real("Erf", scaled)), build.scalar(DataType.DT_FLOAT, 1)));
  }
}
