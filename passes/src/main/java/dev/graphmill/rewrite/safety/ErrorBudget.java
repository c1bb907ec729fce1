package dev.graphmill.rewrite.safety;

import dev.graphmill.facts.effects.Exposure;
import dev.graphmill.graph.Body;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Option;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** Decides whether a result may move in its last digits, given what the graph then does with it. */
public final class ErrorBudget {
  public static final Option<OptionalDouble> OPTION =
      Option.of(
          "error-budget",
          "1e-4",
          "off|\\d+(\\.\\d+)?([eE]-?\\d{1,2})?",
          "a number or `off`",
          "The largest estimated relative error that one inexact rewrite may cause in an "
              + "output. `off` disables the check.",
          text ->
              text.equals("off")
                  ? OptionalDouble.empty()
                  : OptionalDouble.of(Double.parseDouble(text)));

  /**
   * In units in the last place: the most that TensorFlow's Tanh, Exp and the like were seen off.
   */
  private static final double APPROXIMATION_ERROR = 6;

  /** Likewise, about what rounding a weight and a term anew does to a sum. */
  private static final double REGROUPING_ERROR = 2;

  private static final int MOST_VALUES_BY_CHANNEL = 1 << 14;

  private static final double HALF_ALLOWANCE = 100;

  private ErrorBudget() {}

  public static @Nullable Refusal ofConstant(Guards guards, int node, Tensor value) {
    double[] all = value.toDoubles();
    double[] values =
        all.length <= MOST_VALUES_BY_CHANNEL
            ? all
            : new double[] {Arrays.stream(all).map(Math::abs).max().orElse(0)};
    return judge(
        guards,
        node,
        APPROXIMATION_ERROR,
        UnaryOperator.identity(),
        exposure -> exposure.amplificationOf(values));
  }

  public static @Nullable Refusal ofSum(Guards guards, int node, double[] terms) {
    return judge(
        guards,
        node,
        REGROUPING_ERROR,
        UnaryOperator.identity(),
        exposure -> exposure.amplificationOfSum(terms));
  }

  /**
   * TensorFlow's own kernels sum a large product in different orders, so a near tie has no fixed
   * winner.
   */
  public static @Nullable Refusal ofOtherKernel(Guards guards, int node) {
    return judge(guards, node, REGROUPING_ERROR, Exposure::behindNoise, Exposure::gain);
  }

  /**
   * Float16 rounds every value by more than the usual budget, so it gets a hundred times as much.
   */
  public static @Nullable Refusal ofHalfSum(Guards guards, int node, double[] terms) {
    return judge(
        guards,
        node,
        1 / HALF_ALLOWANCE,
        UnaryOperator.identity(),
        exposure -> exposure.amplificationOfSum(terms));
  }

  private static @Nullable Refusal judge(
      Guards guards,
      int node,
      double units,
      UnaryOperator<Exposure> whatCounts,
      ToDoubleFunction<Exposure> amplification) {
    OptionalDouble given = guards.whole.options().get(OPTION);
    if (given.isEmpty()) {
      return null;
    }
    double budget = given.getAsDouble();
    Body body = guards.body;
    double error = units * unitInLastPlace(body, node);
    if (error > budget) {
      return Refusal.INEXACT_TYPE;
    }
    Exposure exposure = whatCounts.apply(guards.whole.exposures().of(body, node));
    if (exposure.isRounded() || exposure.isCompared()) {
      return Refusal.ROUNDED_LATER;
    }
    return error * amplification.applyAsDouble(exposure) <= budget ? null : Refusal.AMPLIFIED_LATER;
  }

  /**
   * A loop counts as its coarsest float variable, and as float32 if its floats are all in lists.
   */
  private static double unitInLastPlace(Body body, int node) {
    if (!body.is(node, Ops.WHILE)) {
      return unitInLastPlace(body.outputType(node, 0));
    }
    return body.attrs(node).types("T").stream()
        .filter(DataTypes::isFloating)
        .mapToDouble(ErrorBudget::unitInLastPlace)
        .max()
        .orElse(Math.ulp(1.0f));
  }

  private static double unitInLastPlace(DataType type) {
    return switch (type) {
      case DT_DOUBLE -> Math.ulp(1.0);
      case DT_FLOAT -> Math.ulp(1.0f);
      case DT_HALF -> 0x1p-10;
      default -> 0x1p-7;
    };
  }
}
