package dev.graphmill.passes.features;

import static dev.graphmill.passes.features.Trail.port;
import static dev.graphmill.passes.features.Trail.same;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.Rewriter;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * What {@code safe_embedding_lookup_sparse} compiles to: it drops negative ids, looks the others up
 * in a constant table, combines those of each row, and gives zeros for a row that has none.
 *
 * @param nodes all that this is made of, but for constants and the computation of shapes
 * @param combiner the op that combines a row, such as SparseSegmentMean
 * @param indices the sparse matrix's indices, whose rows are known to be in order and in range
 * @param denseShape its shape
 */
record SparseLookup(
    Set<Integer> nodes,
    int result,
    String combiner,
    Output table,
    Output ids,
    Output indices,
    Output denseShape) {
  private static final String[] SELECT = {"Select", "SelectV2"};
  private static final String[] COMBINERS = {
    "SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"
  };
  private static final String FILL = "SparseFillEmptyRows";
  private static final String RESHAPE = "SparseReshape";

  /** Null if the tensor is not the result of one. */
  static @Nullable SparseLookup giving(Rewriter rewriter, Output result) {
    Trail trail = new Trail(rewriter);
    Output combined = trail.input(result, 2, SELECT);
    Output filled =
        firstColumnOf(
            rewriter.body(), trail, trail.past(trail.input(combined, 2, COMBINERS), "Cast"));
    if (!trail.is(filled, FILL)
        || filled.port() != 0
        || !zeroesEmptyRows(trail, result, combined, filled)) {
      return null;
    }
    Output table = tableOf(trail, combined, port(filled, 1));
    Output keptIndices = trail.input(filled, 0, FILL);
    Output keptIds = trail.input(filled, 1, FILL);
    Output kept = trail.input(keptIds, 1, "GatherV2");
    Output ids = trail.gathered(keptIds);
    Output test = trail.input(trail.operand(kept, "Reshape", new long[] {-1}), 0, "Where");
    if (!same(kept, trail.input(keptIndices, 1, "GatherV2"))
        || !same(ids, trail.input(test, 0, "GreaterEqual"))
        || !trail.isScalar(trail.input(test, 1, "GreaterEqual"), 0)
        || trail.shape(ids).rank() != 1
        || !Types.isIndex(rewriter.body().outputType(ids))
        || trail.shape(table).rank() != 2
        || trail.shape(table).elementCount() <= 0
        || rewriter.body().outputType(table) != DataType.DT_FLOAT
        || !isRowOf(trail, trail.input(filled, 3, FILL), table)
        || !isAllThatReadsRows(rewriter, result, combined, table)) {
      return null;
    }
    Output indices = trail.gathered(keptIndices);
    Output denseShape = trail.input(filled, 2, FILL);
    long rows = rowsOfMatrix(trail, denseShape);
    // A matrix that is reshaped to as many rows stays as it is.
    while (trail.is(indices, RESHAPE)
        && same(denseShape, port(indices, 1))
        && rows != Shape.UNKNOWN
        && rows == rowsOfMatrix(trail, trail.input(indices, 1, RESHAPE))) {
      denseShape = trail.input(indices, 1, RESHAPE);
      indices = trail.input(indices, 0, RESHAPE);
    }
    Shape needed = Shape.of(trail.shape(ids).dim(0), rows);
    return needed.isSameAs(SortedIndices.entriesAndRows(rewriter, indices))
        ? new SparseLookup(
            trail.nodes,
            result.node(),
            rewriter.body().opName(combined.node()),
            table,
            ids,
            indices,
            denseShape)
        : null;
  }

  /** An empty row looks the default id up before it gets zeros, so one out of range fails. */
  private static boolean isRowOf(Trail trail, Output id, Output table) {
    long[] given = trail.integers(id);
    return given != null
        && given.length == 1
        && given[0] >= 0
        && given[0] < trail.shape(table).dim(0);
  }

  /** Another reader on the way from the table would keep it in the graph, beside its copy. */
  private static boolean isAllThatReadsRows(
      Rewriter rewriter, Output select, Output combined, Output table) {
    Body body = rewriter.body();
    Output rows = body.input(combined.node(), 0);
    int zeros = body.inputNode(select.node(), 1);
    return (rows.equals(table) || rewriter.hasSoleConsumer(rows.node()))
        && rewriter.hasSoleConsumer(zeros)
        && !rewriter.isProtected(combined.node())
        && Arrays.stream(body.consumers(combined.node()))
            .allMatch(reader -> reader == zeros || reader == select.node());
  }

  private static long rowsOfMatrix(Trail trail, Output denseShape) {
    return trail.shape(denseShape).equals(Shape.of(2))
        ? trail.fact(denseShape).firstSize()
        : Shape.UNKNOWN;
  }

  /** The x in {@code x[:, 0]}. */
  private static Output firstColumnOf(Body body, Trail trail, Output slice) {
    Output matrix =
        trail.operand(
            slice, "StridedSlice", new long[] {0, 0}, new long[] {0, 1}, new long[] {1, 1});
    if (matrix.equals(Trail.LOST)) {
      return matrix;
    }
    Attrs masks = body.attrs(slice.node());
    boolean fits =
        masks.integer("end_mask") == 1
            && masks.integer("shrink_axis_mask") == 2
            && masks.integer("ellipsis_mask") == 0
            && masks.integer("new_axis_mask") == 0;
    return fits ? matrix : Trail.LOST;
  }

  private static boolean zeroesEmptyRows(
      Trail trail, Output select, Output combined, Output filled) {
    Output zeros = trail.input(select, 1, SELECT);
    Output isEmpty = trail.input(select, 0, SELECT);
    if (trail.is(isEmpty, "Tile")) {
      isEmpty = trail.operand(isEmpty, "Tile", new long[] {1, trail.shape(combined).dim(1)});
    }
    return same(trail.input(zeros, 0, "ZerosLike"), combined)
        && same(trail.operand(isEmpty, "Reshape", new long[] {-1, 1}), port(filled, 2));
  }

  /** The combiner reads the table itself, or the rows of its distinct ids. */
  private static Output tableOf(Trail trail, Output combined, Output ids) {
    Output rows = trail.input(combined, 0, COMBINERS);
    Output picks = trail.input(combined, 1, COMBINERS);
    if (same(picks, ids)) {
      return rows;
    }
    boolean distinct =
        picks.port() == 1
            && same(trail.input(picks, 0, "Unique"), ids)
            && same(trail.input(rows, 1, "GatherV2"), port(picks, 0));
    return distinct ? trail.gathered(rows) : Trail.LOST;
  }
}
