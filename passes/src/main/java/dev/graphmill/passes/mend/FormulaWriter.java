package dev.graphmill.passes.mend;

import dev.graphmill.facts.serving.Dropout;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import org.tensorflow.proto.DataType;

/**
 * Adds the nodes that take over one node's work. It takes single steps, since an edit leaves a node
 * alone if callers may feed it, and here one such node would keep the whole model from running.
 */
record FormulaWriter(Rewriter rewriter, int served) {
  static final DataType INT = DataType.DT_INT32;

  Output add(NodeSpec spec) {
    return rewriter.unreviewed().add(served, spec.op().toLowerCase(Locale.ROOT), spec);
  }

  /** A node whose attribute {@code T} is the type of its first input. */
  NodeSpec spec(String op, Output... inputs) {
    return NodeSpec.of(op, inputs).attr("T", typeOf(inputs[0]));
  }

  Output op(String op, Output... inputs) {
    return add(spec(op, inputs));
  }

  DataType typeOf(Output tensor) {
    return Types.base(rewriter.body().outputType(tensor));
  }

  Output constant(Tensor value) {
    return add(NodeSpec.constant(value));
  }

  Output integer(long value) {
    return constant(Tensor.ofLongs(INT, new long[0], value));
  }

  Output integers(long... values) {
    return constant(Tensor.ofLongs(INT, new long[] {values.length}, values));
  }

  Output pack(int axis, List<Output> items) {
    return add(
        spec("Pack", items.toArray(Output[]::new)).attr("N", items.size()).attr("axis", axis));
  }

  Output concat(int axis, List<Output> parts) {
    return parts.size() == 1
        ? parts.get(0)
        : add(
            spec("ConcatV2", parts.toArray(Output[]::new))
                .inputs(List.of(integer(axis)))
                .attr("N", parts.size()));
  }

  /** One item of a tensor, which has one axis less. */
  Output itemOf(Output tensor, int axis, int index) {
    return add(
        NodeSpec.of("GatherV2", tensor, integer(index), integer(axis))
            .attr("Tparams", typeOf(tensor))
            .attr("Tindices", INT)
            .attr("Taxis", INT));
  }

  Output sizeOf(Output tensor, int axis) {
    return itemOf(op("Shape", tensor), 0, axis);
  }

  Output filled(Output shape, Tensor value) {
    return add(
        NodeSpec.of("Fill", shape, constant(value))
            .attr("T", value.dtype())
            .attr("index_type", typeOf(shape)));
  }

  NodeSpec transposed(Output tensor, long... order) {
    return spec("Transpose", tensor, integers(order));
  }

  /** Makes the served node another op, and removes what it alone was reading. */
  void become(NodeSpec spec) {
    List<Output> before = rewriter.body().dataInputs(served);
    rewriter.unreviewed().redefine(served, spec);
    removeUnread(rewriter, before.stream().map(Output::node).toList());
  }

  /** Removes those of the nodes that nothing reads and that have no effect, and so on upstream. */
  static void removeUnread(Rewriter rewriter, Collection<Integer> nodes) {
    Body body = rewriter.body();
    Deque<Integer> pending = new ArrayDeque<>(nodes);
    while (!pending.isEmpty()) {
      int node = pending.pop();
      boolean onlyComputes = body.is(node, Ops.PURE) || body.is(node, Dropout.NOISE);
      if (onlyComputes && body.useCount(node) == 0 && rewriter.canRemove(node)) {
        body.dataInputs(node).forEach(input -> pending.push(input.node()));
        rewriter.remove(node);
      }
    }
  }
}
