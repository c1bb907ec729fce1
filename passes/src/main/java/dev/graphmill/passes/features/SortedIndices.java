package dev.graphmill.passes.features;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Output;
import dev.graphmill.rewrite.Rewriter;

/** Knows the ops that give the indices of a sparse matrix row by row. */
final class SortedIndices {
  private SortedIndices() {}

  /**
   * How many entries the matrix has, and the number that all its rows are below, as a shape. It has
   * no rank if the rows may be out of order, as when a caller feeds them.
   */
  static Shape entriesAndRows(Rewriter rewriter, Output indices) {
    Trail trail = new Trail(rewriter);
    if (trail.shape(indices).rank() != 2 || trail.shape(indices).dim(1) != 2) {
      return Shape.UNRANKED;
    }
    if (trail.is(indices, "ParseExample", "ParseExampleV2")) {
      Attrs attrs = rewriter.body().attrs(indices.node());
      long features = attrs.integer(trail.is(indices, "ParseExample") ? "Nsparse" : "num_sparse");
      return indices.port() < features
          ? ofSparseOutput(trail, indices, (int) features)
          : Shape.UNRANKED;
    }
    if (trail.is(indices, "SparseCross", "SparseCrossV2", "SparseCrossHashed")) {
      return ofSparseOutput(trail, indices, 1);
    }
    if (trail.is(indices, "Where")) {
      return Shape.of(
          trail.shape(indices).dim(0), trail.shape(trail.input(indices, 0, "Where")).dim(0));
    }
    // A bucketized column has one entry in each row.
    Output columns = trail.operand(trail.past(indices, "Cast"), "Transpose", new long[] {1, 0});
    Output rows = trail.input(columns, 0, "Pack");
    boolean counts =
        trail.isScalar(trail.input(rows, 0, "Range"), 0)
            && trail.isScalar(trail.input(rows, 2, "Range"), 1)
            && rewriter.body().attrs(columns.node()).integer("axis") == 0;
    return counts ? Shape.of(trail.shape(rows).dim(0), trail.shape(rows).dim(0)) : Shape.UNRANKED;
  }

  /** The values and the dense shape follow the indices, each this many outputs further on. */
  private static Shape ofSparseOutput(Trail trail, Output indices, int step) {
    return Shape.of(
        trail.shape(Trail.port(indices, indices.port() + step)).dim(0),
        trail.fact(Trail.port(indices, indices.port() + 2 * step)).firstSize());
  }
}
