package dev.graphmill.tables.profile;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.facts.shape.StatedShapes;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import java.util.Arrays;
import org.tensorflow.proto.DataType;

/** Estimates for the nodes of one body. A figure that would overflow is {@code Long.MAX_VALUE}. */
final class Costs {
  private static final OpSet INPUTS = OpSet.of("Placeholder", "_Arg").union(Ops.ARGUMENT);
  private static final int LOOKUP_COST = 8;
  private static final int STRING_LOOKUP_COST = 128;

  private final Body body;
  private final Shapes shapes;

  /** What a tensor of unknown rank is assumed to hold: as much as the body's largest input. */
  private final long unrankedSize;

  Costs(Body body, Shapes shapes) {
    this.body = body;
    this.shapes = shapes;
    unrankedSize =
        Arrays.stream(body.nodesWithOp(INPUTS))
            .mapToObj(node -> shape(Output.of(node)))
            .filter(Shape::hasRank)
            .mapToLong(Costs::rankedSize)
            .reduce(1, Math::max);
  }

  /** A measure of data touched, not of arithmetic. A call does not include its callee. */
  long cost(int node) {
    return switch (body.opName(node)) {
      case "Shape", "StridedSlice", "Reshape", "ExpandDims" -> 1;
      case "GatherV2", "SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN" ->
          size(Output.of(node));
      case "LookupTableFindV2" ->
          times(
              lookedUp(node),
              body.attrs(node).type("Tin") == DataType.DT_STRING
                  ? STRING_LOOKUP_COST
                  : LOOKUP_COST);
      default ->
          body.dataInputs(node).stream()
              .mapToLong(this::size)
              .reduce(1, (a, b) -> a + b < 0 ? Long.MAX_VALUE : a + b);
    };
  }

  /** The size of a lookup's result. If that is unknown, it assumes one value per key. */
  private long lookedUp(int node) {
    boolean stated = shape(Output.of(node)).hasRank() || body.dataInputCount(node) < 2;
    return size(stated ? Output.of(node) : body.input(node, 1));
  }

  private Shape shape(Output tensor) {
    return StatedShapes.of(shapes, body, tensor);
  }

  private long size(Output tensor) {
    Shape shape = shape(tensor);
    return shape.hasRank() ? rankedSize(shape) : unrankedSize;
  }

  private static long rankedSize(Shape shape) {
    return product(Arrays.stream(shape.dims()).map(size -> Math.max(1, size)).toArray());
  }

  static long product(long[] sizes) {
    return Arrays.stream(sizes).reduce(1, Costs::times);
  }

  static long times(long a, long b) {
    return b != 0 && a > Long.MAX_VALUE / b ? Long.MAX_VALUE : a * b;
  }
}
