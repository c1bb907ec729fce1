package dev.graphmill.facts.shape;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Ops that rearrange, join or repeat elements. */
final class ArrayRules {
  private ArrayRules() {}

  static void register(Rules rules) {
    rules.dims("Reshape", ArrayRules::reshape);
    rules.dims(
        "ExpandDims",
        node ->
            Sizes.inserting(node.dims(0), Node.axis(node.integer(1), node.shape(0).rank() + 1), 1));
    rules.dims("Squeeze", ArrayRules::squeeze);
    rules.dims("Transpose ConjugateTranspose", ArrayRules::transpose);
    rules.dims("Pack", ArrayRules::pack);
    rules.shapes("Unpack", ArrayRules::unpack);
    rules.dims("ConcatV2", node -> concat(node, 0, node.inputCount() - 1, node.integer(-1)));
    rules.dims("Concat", node -> concat(node, 1, node.inputCount(), node.integer(0)));
    rules.shapes("Split", ArrayRules::split);
    rules.shapes("SplitV", ArrayRules::splitUnevenly);
    rules.dims("Tile", ArrayRules::tile);
    rules.dims("Pad PadV2 MirrorPad", ArrayRules::pad);
    rules.shape("BroadcastTo SparseToDense", node -> node.asShape(1));
    rules.shape("ScatterNd", node -> node.asShape(2));
    rules.shape("StridedSliceGrad RaggedTensorToTensor", node -> node.asShape(0));
    rules.dims("OneHot", ArrayRules::oneHot);
  }

  private static long[] reshape(Node node) {
    long[] target = node.elements(1);
    Node.require(node.shape(1).rank() == 1);
    long[] dims = Sizes.map(target, Elements::toDim);
    long[] given = Sizes.keeping(dims, axis -> dims[axis] != Shape.UNKNOWN);
    if (given.length == dims.length - 1 && node.shape(0).hasRank()) {
      long rest = remainingSize(node.dims(0), given);
      return Sizes.map(dims, dim -> dim == Shape.UNKNOWN ? rest : dim);
    }
    return dims;
  }

  /**
   * The size that, with the given ones, holds as many elements as the input. A symbol on both sides
   * cancels only if it is not zero, which it may be: then nothing is known.
   */
  private static long remainingSize(long[] input, long[] given) {
    long divisor = Shape.of(given).elementCount();
    if (divisor <= 0) {
      return Shape.UNKNOWN;
    }
    long known = 1;
    long symbolic = 1;
    for (long dim : input) {
      known = dim >= 0 ? Math.multiplyExact(known, dim) : known;
      symbolic = dim >= 0 ? symbolic : Sizes.times(symbolic, dim);
    }
    return known % divisor == 0 ? Sizes.times(symbolic, known / divisor) : Shape.UNKNOWN;
  }

  private static long[] squeeze(Node node) {
    long[] dims = node.dims(0);
    long[] axes = node.attrs.integers("squeeze_dims");
    Node.require(axes.length > 0 || node.shape(0).isStatic());
    boolean[] dropped = new boolean[dims.length];
    for (long axis : axes) {
      Node.require(
          dims[Node.axis(axis, dims.length)] == 1 || dims[Node.axis(axis, dims.length)] < 0);
      dropped[Node.axis(axis, dims.length)] = true;
    }
    return Sizes.keeping(dims, axis -> axes.length > 0 ? !dropped[axis] : dims[axis] != 1);
  }

  private static long[] transpose(Node node) {
    if (!node.isKnown(1)) {
      return Shape.ofRank(node.dims(0).length).dims();
    }
    long[] perm = node.integers(1);
    long[] dims = node.dims(0, perm.length);
    return Sizes.map(perm, axis -> dims[Node.axis(axis, dims.length)]);
  }

  private static long[] pack(Node node) {
    Shape item = node.shape(0);
    for (int slot = 1; slot < node.inputCount() && !item.isStatic(); slot++) {
      item = item.meet(node.shape(slot));
    }
    Node.require(item.hasRank());
    int axis = Node.axis(node.attrs.integer("axis"), item.rank() + 1);
    return Sizes.inserting(item.dims(), axis, node.inputCount());
  }

  private static List<Shape> unpack(Node node) {
    long[] dims = node.dims(0);
    Shape item = Shape.of(Sizes.removing(dims, Node.axis(node.attrs.integer("axis"), dims.length)));
    return Collections.nCopies(node.body.outputCount(node.index), item);
  }

  private static long[] concat(Node node, int first, int end, long givenAxis) {
    long[] dims = node.dims(first);
    int axis = Node.axis(givenAxis, dims.length);
    for (int slot = first + 1; slot < end; slot++) {
      long[] next = node.dims(slot, dims.length);
      Arrays.setAll(
          dims, at -> at == axis ? Sizes.plus(dims[at], next[at]) : Shape.meet(dims[at], next[at]));
    }
    return dims;
  }

  private static List<Shape> split(Node node) {
    long[] dims = node.dims(1);
    int axis = Node.axis(node.integer(0), dims.length);
    int parts = node.body.outputCount(node.index);
    dims[axis] = Sizes.dividedBy(dims[axis], parts);
    return Collections.nCopies(parts, Shape.of(dims));
  }

  private static List<Shape> splitUnevenly(Node node) {
    int axis = Node.axis(node.integer(2), node.dims(0).length);
    long[] sizes = node.isKnown(1) ? node.integers(1) : null;
    if (sizes == null) {
      long[] dims = node.dims(0);
      dims[axis] = Shape.UNKNOWN;
      return Collections.nCopies(node.body.outputCount(node.index), Shape.of(dims));
    }
    long whole = node.shape(0).dim(axis);
    Node.require(sizes.length == node.body.outputCount(node.index));
    Node.require(Arrays.stream(sizes).allMatch(size -> size >= -1));
    Node.require(Arrays.stream(sizes).filter(size -> size == -1).count() <= 1);
    long rest =
        whole < 0 ? Shape.UNKNOWN : whole - Arrays.stream(sizes).filter(size -> size > 0).sum();
    List<Shape> parts = new ArrayList<>();
    for (long size : sizes) {
      long[] dims = node.dims(0);
      dims[axis] = size >= 0 ? size : Math.max(Shape.UNKNOWN, rest);
      parts.add(Shape.of(dims));
    }
    return parts;
  }

  private static long[] tile(Node node) {
    long[] multiples = node.asShape(1).dims();
    long[] dims = node.dims(0, multiples.length);
    Arrays.setAll(dims, axis -> Sizes.times(dims[axis], multiples[axis]));
    return dims;
  }

  private static long[] pad(Node node) {
    long[] amounts = node.elements(1);
    long[] dims = node.dims(0, amounts.length / 2);
    Arrays.setAll(
        dims,
        axis ->
            Sizes.plus(
                dims[axis],
                Sizes.plus(
                    Elements.toDim(amounts[2 * axis]), Elements.toDim(amounts[2 * axis + 1]))));
    return dims;
  }

  private static long[] oneHot(Node node) {
    long[] dims = node.dims(0);
    long depth = node.isKnown(1) ? Elements.toDim(node.integer(1)) : Shape.UNKNOWN;
    return Sizes.inserting(dims, Node.axis(node.attrs.integer("axis"), dims.length + 1), depth);
  }
}
