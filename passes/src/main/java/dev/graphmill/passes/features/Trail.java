package dev.graphmill.passes.features;

import dev.graphmill.facts.shape.Fact;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Follows a long pattern from its end towards its inputs, and remembers the nodes on the way. A
 * step that finds another op gives {@link #LOST}, and so does every step from there.
 */
final class Trail {
  static final Output LOST = Output.of(Body.NONE);

  final Set<Integer> nodes = new LinkedHashSet<>();
  private final Rewriter rewriter;
  private final Body body;

  Trail(Rewriter rewriter) {
    this.rewriter = rewriter;
    this.body = rewriter.body();
  }

  /** Whether a node with one of these ops makes the tensor. */
  boolean is(Output tensor, String... ops) {
    return !tensor.equals(LOST)
        && !rewriter.isFed(tensor.node())
        && List.of(ops).contains(body.opName(tensor.node()));
  }

  /** One input of the node that makes the tensor. */
  Output input(Output tensor, int slot, String... ops) {
    if (!is(tensor, ops) || slot >= body.dataInputCount(tensor.node())) {
      return LOST;
    }
    nodes.add(tensor.node());
    return body.input(tensor.node(), slot);
  }

  /** The first input if the op is one of these, else the tensor itself. */
  Output past(Output tensor, String... ops) {
    return is(tensor, ops) ? input(tensor, 0, ops) : tensor;
  }

  /** The first input, if the others are constants with these elements. */
  Output operand(Output tensor, String op, long[]... others) {
    for (int index = 0; index < others.length; index++) {
      if (!Arrays.equals(integers(input(tensor, index + 1, op)), others[index])) {
        return LOST;
      }
    }
    return input(tensor, 0, op);
  }

  /** The table of a plain Gather of rows. Input 1 then has the ids. */
  Output gathered(Output tensor) {
    boolean plain =
        Arrays.equals(integers(input(tensor, 2, "GatherV2")), new long[] {0})
            && body.attrs(tensor.node()).integer("batch_dims") == 0;
    return plain ? input(tensor, 0, "GatherV2") : LOST;
  }

  /** Null unless the tensor is a constant of integers. */
  long @Nullable [] integers(Output tensor) {
    Tensor value = tensor.equals(LOST) ? null : rewriter.constantValue(tensor);
    return value != null && Types.isIndex(value.dtype()) ? value.toLongs() : null;
  }

  /** Whether the tensor is this number, with no axes that could broadcast another. */
  boolean isScalar(Output tensor, long number) {
    return Arrays.equals(integers(tensor), new long[] {number}) && shape(tensor).rank() == 0;
  }

  Fact fact(Output tensor) {
    return tensor.equals(LOST) ? Fact.UNKNOWN : rewriter.shapes().fact(tensor);
  }

  Shape shape(Output tensor) {
    return fact(tensor).shape();
  }

  static Output port(Output tensor, int port) {
    return tensor.equals(LOST) ? LOST : new Output(tensor.node(), port);
  }

  static boolean same(Output one, Output other) {
    return !one.equals(LOST) && one.equals(other);
  }
}
