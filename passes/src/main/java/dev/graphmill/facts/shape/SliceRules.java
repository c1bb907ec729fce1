package dev.graphmill.facts.shape;

import java.util.List;

/** Ops that take some of a tensor's elements. */
final class SliceRules {
  private SliceRules() {}

  static void register(Rules rules) {
    rules.dims("Slice", SliceRules::slice);
    rules.dims("StridedSlice", node -> StridedSlice.of(node).outputDims());
    rules.dims("Gather", node -> gather(node.shape(0), node.dims(1), 0, 0));
    rules.dims(
        "GatherV2",
        node ->
            gather(node.shape(0), node.dims(1), node.integer(2), node.attrs.integer("batch_dims")));
    rules.dims(
        "ResourceGather",
        node -> {
          Node.require(node.attrs.integer("batch_dims") == 0);
          return gather(node.input(0).handle(), node.dims(1), 0, 0);
        });
    rules.dims("GatherNd", SliceRules::gatherNd);
    rules.shapes("Unique", node -> List.of(Shape.ofRank(1), node.shape(0)));
    rules.dims(
        "SegmentSum SegmentMean SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN"
            + " SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments",
        node -> Sizes.inserting(Sizes.from(node.dims(0), 1), 0, Shape.UNKNOWN));
  }

  private static long[] slice(Node node) {
    long[] begin = node.elements(1);
    long[] size = node.elements(2);
    long[] dims = node.dims(0, size.length);
    Node.require(begin.length == size.length);
    for (int axis = 0; axis < dims.length; axis++) {
      if (size[axis] != -1) {
        dims[axis] = Elements.toDim(size[axis]);
      } else if (begin[axis] != 0) {
        boolean known = dims[axis] >= 0 && begin[axis] > 0 && begin[axis] <= dims[axis];
        dims[axis] = known ? dims[axis] - begin[axis] : Shape.UNKNOWN;
      }
    }
    return dims;
  }

  private static long[] gather(Shape params, long[] indices, long givenAxis, long batchDims) {
    int axis = Node.axis(givenAxis, params.rank());
    Node.require(batchDims >= 0 && batchDims <= axis);
    return Sizes.join(
        Sizes.range(params.dims(), 0, axis),
        Sizes.from(indices, (int) batchDims),
        Sizes.from(params.dims(), axis + 1));
  }

  private static long[] gatherNd(Node node) {
    long[] indices = node.dims(1);
    long depth = node.shape(1).dim(-1);
    Node.require(depth >= 0 && depth <= Node.MAX_RANK);
    return Sizes.join(
        Sizes.range(indices, 0, indices.length - 1), Sizes.from(node.dims(0), (int) depth));
  }
}
