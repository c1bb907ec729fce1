package dev.graphmill.engine;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.ops.Ops;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.shape.Shape;
import java.util.Set;

/** The valid graphs that no pass is asked to deal with. They are counted, and kept as they are. */
final class Admission {
  private Admission() {}

  /** Throws a {@link GraphException} that names the reason. */
  static void check(Graph graph) {
    Set<GraphFunction> recursive = CallGraph.of(graph).leadingToRecursion();
    if (!recursive.isEmpty()) {
      throw new GraphException(
          ErrorCode.RECURSIVE_FUNCTION,
          "The function " + recursive.iterator().next().name() + " leads to a recursive call");
    }
    for (Body body : graph.bodies()) {
      for (int node : body.nodesWithOp(Ops.CONST)) {
        Shape shape = Shape.ofConstant(body.attrs(node));
        if (shape.isStatic()
            && (shape.elementCount() < 0 || shape.elementCount() > Integer.MAX_VALUE)) {
          throw new GraphException(
              ErrorCode.LIMIT_EXCEEDED,
              "The constant "
                  + body.describe(node)
                  + " has the shape "
                  + shape
                  + ", past the limit of 2^31 elements");
        }
      }
    }
  }
}
