package dev.graphmill.passes.xla;

import dev.graphmill.facts.xla.Clusters;
import dev.graphmill.facts.xla.MustBeConstant;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.DeviceName;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.tensorflow.proto.DataType;

/**
 * Spells out the size of a clustered Slice whose start is computed, so that XLA needs only the size
 * at compile time and does not recompile for each start.
 */
public final class RewriteSlices extends XlaStep {
  private static final PassInfo INFO =
      new PassInfo(
          "xla-rewrite-slices", "Lets clustered slices start anywhere without recompiling.");
  private static final OpSet SLICE = OpSet.of("Slice");
  private static final String SCOPE = "/static_shaped_slice/";
  private static final int MAX_RANK_BYTES = 2048;

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void apply(Context context) {
    Body body = context.body();
    for (int slice : body.nodesWithOp(SLICE)) {
      Attrs attrs = body.attrs(slice);
      if (!attrs.has(Clusters.ATTR)
          || attrs.has(MustBeConstant.OVERRIDE_ATTR)
          || body.dataInputCount(slice) != 3
          || body.is(body.inputNode(slice, 1), Ops.CONST)) {
        continue;
      }
      int size = body.inputNode(slice, 2);
      Tensor sizes =
          body.is(size, Ops.CONST) && !context.rewriter().isFed(size)
              ? body.attrs(size).tensor("value", MAX_RANK_BYTES)
              : null;
      if (sizes != null
          && sizes.rank() == 1
          && Types.isIndex(sizes.dtype())
          && Arrays.stream(sizes.toLongs()).allMatch(extent -> extent >= -1)) {
        new Expansion(context.rewriter(), slice).build(sizes.toLongs());
      } else {
        context.rewriter().decline(slice, "size-not-constant");
      }
    }
  }

  private static final class Expansion {
    private final Rewriter rewriter;
    private final Body body;
    private final int slice;
    private final Attrs attrs;
    private final String host;
    private final Map<Long, Output> vectors = new HashMap<>();

    Expansion(Rewriter rewriter, int slice) {
      this.rewriter = rewriter;
      this.body = rewriter.body();
      this.slice = slice;
      this.attrs = body.attrs(slice);
      this.host = DeviceName.parse(body.device(slice)).task() + "/device:CPU:0";
    }

    void build(long[] sizes) {
      Output input = body.input(slice, 0);
      Output begin = widen("begin_s64", body.input(slice, 1));
      Output size = widen("size_s64", body.input(slice, 2));
      if (Arrays.stream(sizes).anyMatch(extent -> extent < 0)) {
        size = explicitSize(input, begin, sizes);
      }
      NodeSpec spec =
          NodeSpec.of("Slice", input, begin, size)
              .attr("Index", DataType.DT_INT64)
              .attr(MustBeConstant.OVERRIDE_ATTR, AttrValues.strings(List.of("size")))
              .inherit(attrs, "T", Clusters.ATTR);
      if (rewriter.canRemove(slice)) {
        spec.controls(body.controlInputs(slice)).device(body.device(slice));
        rewriter.unreviewed().replaceAllUses(slice, add("static_shaped_slice", spec).node());
        rewriter.remove(slice);
      } else {
        rewriter.unreviewed().redefine(slice, spec);
      }
    }

    private Output widen(String part, Output indices) {
      if (attrs.type("Index") == DataType.DT_INT64) {
        return indices;
      }
      return add(
          part,
          NodeSpec.of("Cast", indices)
              .attr("SrcT", DataType.DT_INT32)
              .attr("DstT", DataType.DT_INT64));
    }

    /** A size of -1 means the rest of the axis. */
    private Output explicitSize(Output input, Output begin, long[] sizes) {
      NodeSpec shapeOfInput =
          NodeSpec.of("Shape", input).inherit(attrs, "T").attr("out_type", DataType.DT_INT64);
      Output shape = add("input_shape", shapeOfInput);
      List<Output> extents = new ArrayList<>();
      for (int axis = 0; axis < sizes.length; axis++) {
        if (sizes[axis] >= 0) {
          extents.add(vector(sizes[axis]));
        } else {
          Output whole = entry("input_shape_" + axis, shape, axis);
          Output skipped = entry("begin_" + axis, begin, axis);
          extents.add(add("slice_size_" + axis, int64("Sub", whole, skipped)));
        }
      }
      if (extents.size() == 1) {
        return extents.get(0);
      }
      Output axis = constant("concat_axis", Tensor.scalar(DataType.DT_INT32, 0));
      return add(
          "slice_size",
          int64("ConcatV2")
              .inputs(extents)
              .inputs(List.of(axis))
              .attr("N", AttrValues.of(extents.size()))
              .attr("Tidx", DataType.DT_INT32));
    }

    private Output entry(String part, Output of, int index) {
      return add(
          part, int64("Slice", of, vector(index), vector(1)).attr("Index", DataType.DT_INT64));
    }

    private static NodeSpec int64(String op, Output... inputs) {
      return NodeSpec.of(op, inputs).attr("T", DataType.DT_INT64);
    }

    private Output vector(long value) {
      return vectors.computeIfAbsent(
          value, v -> constant("const_" + v, Tensor.ofLongs(DataType.DT_INT64, new long[] {1}, v)));
    }

    /** The old size's control inputs keep a new constant in the same frame. */
    private Output constant(String part, Tensor value) {
      return add(
          part, NodeSpec.constant(value).controls(body.controlInputs(body.inputNode(slice, 2))));
    }

    private Output add(String part, NodeSpec spec) {
      String name = body.name(slice) + SCOPE + part;
      return Output.of(
          rewriter.unreviewed().addNamed(name, spec.inherit(attrs, Clusters.ATTR), host));
    }
  }
}
