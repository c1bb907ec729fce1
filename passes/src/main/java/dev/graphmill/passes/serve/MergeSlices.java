package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.tensorflow.proto.DataType;

/**
 * StridedSlices that cut a matrix into equal blocks of columns, as the gates of a GRU do, become
 * one Split.
 */
public final class MergeSlices implements BodyPass {
  private static final OpSet SLICE = OpSet.of("StridedSlice");
  private static final PassInfo INFO =
      new PassInfo(
          "merge-slices",
          "Replaces slices that cut a matrix into equal column blocks with one Split.");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    Map<Output, List<Integer>> byInput = new LinkedHashMap<>();
    for (int node : body.nodesWithOp(SLICE)) {
      if (body.outputType(node, 0) == DataType.DT_FLOAT && !body.hasControlInputs(node)) {
        byInput.computeIfAbsent(body.input(node, 0), unused -> new ArrayList<>()).add(node);
      }
    }
    byInput.forEach(
        (matrix, slices) -> {
          if (slices.size() > 1) {
            merge(rewriter, matrix, slices);
          }
        });
  }

  private static void merge(Rewriter rewriter, Output matrix, List<Integer> slices) {
    Shape shape = rewriter.shapes().shape(matrix);
    long columns = shape.rank() == 2 ? shape.dim(1) : 0;
    Map<Integer, Integer> byBlock = new TreeMap<>();
    for (int slice : columns > 0 && columns % slices.size() == 0 ? slices : List.<Integer>of()) {
      byBlock.put(blockOf(rewriter, slice, columns, columns / slices.size()), slice);
    }
    if (byBlock.size() < slices.size() || byBlock.containsKey(Body.NONE)) {
      rewriter.decline(slices.get(0), "not-equal-blocks");
      return;
    }
    Edit edit = rewriter.edit(slices.get(0));
    NodeBuilder build = new NodeBuilder(edit, slices.get(0));
    int split =
        build
            .add(
                real("Split", build.scalar(DataType.DT_INT32, 1), matrix)
                    .attr("num_split", slices.size()))
            .node();
    byBlock.forEach((block, slice) -> edit.forward(slice, new Output(split, block)));
    edit.commit();
  }

  /** Which block of this width a slice takes, with all rows; else {@link Body#NONE}. */
  private static int blockOf(Rewriter rewriter, int slice, long columns, long width) {
    Body body = rewriter.body();
    Attrs attrs = body.attrs(slice);
    long[][] bounds = new long[3][];
    for (int index = 0; index < bounds.length; index++) {
      Tensor value = rewriter.constantInput(slice, index + 1);
      if (value == null
          || value.size() != 2
          || value.rank() != 1
          || rewriter.matters(body.inputNode(slice, index + 1))) {
        return Body.NONE;
      }
      bounds[index] = value.toLongs();
    }
    long fromStart = attrs.integer("begin_mask");
    long toEnd = attrs.integer("end_mask");
    long begin = (fromStart & 2) != 0 ? 0 : bounds[0][1];
    long end = (toEnd & 2) != 0 ? columns : bounds[1][1];
    boolean plain =
        (attrs.integer("ellipsis_mask")
                    | attrs.integer("new_axis_mask")
                    | attrs.integer("shrink_axis_mask"))
                == 0
            && (fromStart & toEnd & 1) != 0
            && bounds[2][0] == 1
            && bounds[2][1] == 1;
    return plain && begin >= 0 && begin % width == 0 && end == begin + width && end <= columns
        ? (int) (begin / width)
        : Body.NONE;
  }
}
