package dev.graphmill.rewrite.driver;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Rewriter;

/**
 * TensorFlow names an inlined node {@code call/node}, and aborts if the calling function already
 * has a node of that name. Such nodes get another.
 */
final class InlinedNames {
  private InlinedNames() {}

  static void avoid(GraphRewriter graph) {
    for (Body body : graph.graph().bodies()) {
      if (body.function() != null && body.isRewritable()) {
        avoidIn(graph.of(body));
      }
    }
  }

  private static void avoidIn(Rewriter rewriter) {
    Body body = rewriter.body();
    for (int node : body.hasOp(Ops.PARTITIONED_CALL) ? body.nodes() : new int[0]) {
      String name = body.name(node);
      if (isTakenByInlining(body, name)) {
        rewriter.rename(node, rewriter.freshName(name, other -> !isTakenByInlining(body, other)));
      }
    }
  }

  private static boolean isTakenByInlining(Body body, String name) {
    for (int slash = name.indexOf('/'); slash >= 0; slash = name.indexOf('/', slash + 1)) {
      int call = body.find(name.substring(0, slash));
      GraphFunction callee = call < 0 ? null : body.callee(call);
      if (callee != null && callee.body().find(name.substring(slash + 1)) >= 0) {
        return true;
      }
    }
    return false;
  }
}
