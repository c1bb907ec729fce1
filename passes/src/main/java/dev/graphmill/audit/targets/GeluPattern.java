package dev.graphmill.audit.targets;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.tensor.Tensor;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * TFLite has no error function, but its converter finds one that is part of a GELU: {@code (x / 2)
 * * (1 + erf(x / sqrt 2))} or {@code (x / 2) * erfc(-x / sqrt 2)}. Other orders and groupings it
 * misses.
 */
final class GeluPattern {
  private static final OpSet MUL = OpSet.of("Mul");
  private static final OpSet DIV = OpSet.of("RealDiv", "Div");
  private static final OpSet ADD = OpSet.of("Add", "AddV2");
  private static final OpSet NEG = OpSet.of("Neg");
  private static final OpSet ERFC = OpSet.of("Erfc");
  private static final OpSet CONST = OpSet.of("Const");
  private static final OpSet SQRT = OpSet.of("Sqrt");
  private static final OpSet SAME_NUMBER = OpSet.of("Cast", "Identity");
  private static final double TOLERANCE = 1e-5;
  private static final int LONGEST_CONSTANT = 4;

  private final Body body;

  private GeluPattern(Body body) {
    this.body = body;
  }

  /** The site has an Erf or an Erfc. */
  static boolean surrounds(Site site) {
    return site.attrs().type("T") == DataType.DT_FLOAT
        && site.body().dataInputCount(site.node()) == 1
        && new GeluPattern(site.body()).matches(site.node());
  }

  private boolean matches(int erf) {
    Output x = scaled(body.input(erf, 0), Math.sqrt(0.5));
    int gate = erf;
    if (body.is(erf, ERFC)) {
      boolean negated = x != null && body.is(x.node(), NEG) && body.dataInputCount(x.node()) == 1;
      x = x != null && negated ? body.input(x.node(), 0) : null;
    } else {
      gate = onlyReader(erf, ADD);
      if (gate == Body.NONE || !isNumber(otherInput(gate, erf), 1)) {
        return false;
      }
    }
    int product = onlyReader(gate, MUL);
    return x != null && product != Body.NONE && x.equals(scaled(body.input(product, 0), 0.5));
  }

  /** The tensor of which this one is that multiple; null if there is none. */
  private @Nullable Output scaled(Output tensor, double factor) {
    int node = tensor.node();
    if (body.dataInputCount(node) != 2) {
      return null;
    }
    Output left = body.input(node, 0);
    Output right = body.input(node, 1);
    if (body.is(node, MUL)) {
      return isNumber(right, factor) ? left : isNumber(left, factor) ? right : null;
    }
    return body.is(node, DIV) && isNumber(right, 1 / factor) ? left : null;
  }

  private boolean isNumber(Output tensor, double wanted) {
    return Math.abs(numberAt(tensor.node(), LONGEST_CONSTANT) - wanted) < TOLERANCE;
  }

  /** NaN for a node that is not a plain number. */
  private double numberAt(int node, int stepsLeft) {
    if (body.is(node, CONST)) {
      Tensor value = body.attrs(node).tensor("value", Double.BYTES);
      return value == null || value.size() != 1 || value.dtype() == DataType.DT_STRING
          ? Double.NaN
          : value.getDouble(0);
    }
    if (stepsLeft == 0 || body.dataInputCount(node) != 1) {
      return Double.NaN;
    }
    double input = numberAt(body.inputNode(node, 0), stepsLeft - 1);
    return body.is(node, SQRT) ? Math.sqrt(input) : body.is(node, SAME_NUMBER) ? input : Double.NaN;
  }

  private int onlyReader(int node, OpSet op) {
    int[] readers = body.consumers(node);
    return readers.length == 1 && body.is(readers[0], op) && body.dataInputCount(readers[0]) == 2
        ? readers[0]
        : Body.NONE;
  }

  private Output otherInput(int node, int one) {
    return body.input(node, body.inputNode(node, 0) == one ? 1 : 0);
  }
}
