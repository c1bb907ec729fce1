package dev.graphmill.passes.features;

/**
 * Feature columns as TensorFlow compiles them. The feature {@code x0} has an id in each place that
 * is not zero.
 */
final class Columns {
  private Columns() {}

  static String lookup(int feature, String combiner, String table) {
    return """
        x# = Placeholder(dtype=int64, shape=[?,?]); m# = NotEqual(x#, int64[]{0}); at# = Where(m#); ids# = GatherNd(x#, at#)
        s# = Shape(x#, out_type=int64); ok# = GreaterEqual(ids#, int64[]{0}); w# = Where(ok#); k# = Reshape(w#, [-1])
        a# = GatherV2(at#, k#, 0); b# = GatherV2(ids#, k#, 0); f# = SparseFillEmptyRows(a#, b#, s#, int64[]{0})
        r# = StridedSlice(f#, [0,0], [0,1], [1,1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        u# = Unique(f#:1); g# = GatherV2(%s, u#, 0); c# = SparseSegment%s(g#, u#:1, r#)
        e# = Reshape(f#:2, [-1,1]); t# = Tile(e#, [1,2]); z# = ZerosLike(c#); y# = Select(t#, z#, c#)
        """
        .formatted(table, combiner)
        .replace("#", String.valueOf(feature));
  }

  static String three(String combiner) {
    return lookup(0, combiner, "float[4,2]")
        + lookup(1, combiner, "float[5,2]")
        + lookup(2, combiner, "float[6,2]")
        + "y = ConcatV2(y0, y1, y2, 1)";
  }
}
