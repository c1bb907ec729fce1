package dev.graphmill.rewrite;

import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.tensor.Tensor;
import java.util.List;
import java.util.Locale;
import org.tensorflow.proto.DataType;

/**
 * Adds the nodes of a formula to an edit, with less to write. They are named after one old node.
 */
public final class NodeBuilder {
  private final Edit edit;
  private final int served;

  public NodeBuilder(Edit edit, int served) {
    this.edit = edit;
    this.served = served;
  }

  /** A node whose attribute {@code T} is float. */
  public static NodeSpec real(String op, Output... inputs) {
    return NodeSpec.of(op, inputs).attr("T", DataType.DT_FLOAT);
  }

  public Output add(NodeSpec spec) {
    return edit.add(served, spec.op().toLowerCase(Locale.ROOT), spec);
  }

  public Output op(String op, DataType type, Output... inputs) {
    return add(NodeSpec.of(op, inputs).attr("T", type));
  }

  public Output constant(Tensor value) {
    return add(NodeSpec.constant(value));
  }

  public Output scalar(DataType type, double value) {
    return constant(Tensor.scalar(type, value));
  }

  /** An int32 vector. */
  public Output integers(long... values) {
    return constant(Tensor.ofLongs(DataType.DT_INT32, new long[] {values.length}, values));
  }

  public Output concat(DataType type, int axis, List<Output> parts) {
    return add(
        NodeSpec.of("ConcatV2")
            .inputs(parts)
            .inputs(List.of(scalar(DataType.DT_INT32, axis)))
            .attr("T", type)
            .attr("N", parts.size())
            .attr("Tidx", DataType.DT_INT32));
  }

  public Output slice(DataType type, Output tensor, Output begin, Output sizes) {
    return add(
        NodeSpec.of("Slice", tensor, begin, sizes)
            .attr("T", type)
            .attr("Index", DataType.DT_INT32));
  }

  /** The first {@code count} elements of an int32 shape, followed by fixed sizes. */
  public Output leadingSizes(Output shape, int count, long... last) {
    Output leading = slice(DataType.DT_INT32, shape, integers(0), integers(count));
    return concat(DataType.DT_INT32, 0, List.of(leading, integers(last)));
  }

  public NodeSpec reshape(Output floats, Output target) {
    return real("Reshape", floats, target).attr("Tshape", DataType.DT_INT32);
  }

  public NodeSpec transpose(Output floats, long... order) {
    return real("Transpose", floats, integers(order)).attr("Tperm", DataType.DT_INT32);
  }

  public Output cast(Output tensor, DataType from, DataType to) {
    return add(NodeSpec.of("Cast", tensor).attr("SrcT", from).attr("DstT", to));
  }

  /** The axis is an int32. */
  public static NodeSpec gather(
      DataType type, Output table, DataType idType, Output ids, Output axis) {
    return NodeSpec.of("GatherV2", table, ids, axis)
        .attr("Tparams", type)
        .attr("Tindices", idType)
        .attr("Taxis", DataType.DT_INT32);
  }
}
