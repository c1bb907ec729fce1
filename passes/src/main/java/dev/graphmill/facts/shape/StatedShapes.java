package dev.graphmill.facts.shape;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;

/**
 * Inferred shapes, with their gaps filled from what the file states in {@code _output_shapes}. That
 * may be stale, so this is for reports, and for rewrites that would then fail loudly.
 */
public final class StatedShapes {
  private static final int MAX_IDENTITIES = 64;

  private static final AttrsKey<List<Shape>> STATED = new AttrsKey<>();

  private StatedShapes() {}

  public static Shape of(Shapes shapes, Body body, Output tensor) {
    Shape shape = shapes.shape(tensor);
    Output at = tensor;
    for (int step = 0; step < MAX_IDENTITIES && !shape.isStatic(); step++) {
      shape = fill(shape, stated(body, at));
      if (!body.is(at.node(), Ops.ANY_IDENTITY) || at.port() >= body.dataInputCount(at.node())) {
        break;
      }
      at = body.input(at.node(), at.port());
    }
    return shape;
  }

  /** A node's {@code _output_shapes}. */
  static List<Shape> in(Attrs attrs) {
    return attrs.statesShapes()
        ? attrs.remember(STATED, same -> Shape.decodeList(same.raw(Attrs.OUTPUT_SHAPES)))
        : List.of();
  }

  static Shape stated(Body body, Output tensor) {
    GraphFunction function = body.function();
    if (function == null || !body.is(tensor.node(), Ops.ARGUMENT)) {
      List<Shape> shapes = in(body.attrs(tensor.node()));
      return tensor.port() >= 0 && tensor.port() < shapes.size()
          ? shapes.get(tensor.port())
          : Shape.UNRANKED;
    }
    return statedArgument(function, body.position(tensor.node()));
  }

  /** The shapes that a function's header states for its arguments. */
  static List<Shape> ofArguments(Body body) {
    GraphFunction function = body.function();
    return function == null
        ? List.of()
        : IntStream.range(0, body.arguments().length)
            .mapToObj(index -> statedArgument(function, index))
            .toList();
  }

  private static Shape statedArgument(GraphFunction function, int index) {
    AttrValue none = AttrValue.getDefaultInstance();
    FunctionDef header = function.header();
    FunctionDef.ArgAttrs own =
        header.getArgAttrOrDefault(index, FunctionDef.ArgAttrs.getDefaultInstance());
    return fill(
        entry(own.getAttrOrDefault(Attrs.OUTPUT_SHAPES, none), 0),
        entry(header.getAttrOrDefault("_input_shapes", none), index));
  }

  private static Shape entry(AttrValue shapes, int index) {
    boolean present = index >= 0 && index < shapes.getList().getShapeCount();
    return present ? Shape.of(shapes.getList().getShape(index)) : Shape.UNRANKED;
  }

  private static Shape fill(Shape known, Shape stated) {
    if (!known.hasRank() || known.rank() != stated.rank()) {
      return known.hasRank() ? known : stated;
    }
    long[] dims = known.dims();
    Arrays.setAll(dims, axis -> known.dim(axis) < 0 ? stated.dim(axis) : known.dim(axis));
    return Shape.of(dims);
  }
}
