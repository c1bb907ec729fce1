package dev.graphmill.facts.fusion;

import dev.graphmill.ops.OpSet;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A few multiplications in a row, whose constants the optimizer may gather into one. */
final class Factors {
  private static final OpSet MUL = OpSet.of("Mul");
  private static final OpSet NEG = OpSet.of("Neg");
  static final OpSet OPS = Operand.SCALE.union(NEG, Operand.ADD);
  private static final int DEEPEST = 4;

  final List<Operand> factors = new ArrayList<>();
  double coefficient = 1;

  /** The highest rank among the constants. */
  int rank;

  Factors(Operand last) {
    take(last, 0);
  }

  Stream<Operand> factors(OpSet ops) {
    return factors.stream().filter(factor -> factor.is(ops));
  }

  private void take(Operand part, int depth) {
    if (!Double.isNaN(part.number())) {
      multiply(part.number(), part);
    } else if (depth == DEEPEST || (depth > 0 && part.body.useCount(part.node) > 1)) {
      factors.add(part);
    } else if (part.is(MUL)) {
      take(part.input(0), depth + 1);
      take(part.input(1), depth + 1);
    } else if (part.is(Operand.SCALE) && !Double.isNaN(part.input(1).number())) {
      multiply(1 / part.input(1).number(), part.input(1));
      take(part.input(0), depth + 1);
    } else if (part.is(NEG)
        || (part.is(Operand.ADD) && part.input(0).isSameTensor(part.input(1)))) {
      coefficient *= part.is(NEG) ? -1 : 2;
      take(part.input(0), depth + 1);
    } else {
      factors.add(part);
    }
  }

  private void multiply(double number, Operand constant) {
    coefficient *= number;
    rank = Math.max(rank, constant.shape().rank());
  }
}
