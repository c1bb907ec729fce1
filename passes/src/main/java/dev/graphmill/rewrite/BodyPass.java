package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;

/** A rewrite of one body at a time. It is not run again on a body that has not changed. */
public interface BodyPass extends Pass {
  void run(Body body, Rewriter rewriter);

  @Override
  default void run(Graph graph, GraphRewriter rewriter) {
    for (Body body : graph.bodies()) {
      if (body.isRewritable()) {
        run(body, rewriter.of(body));
      }
    }
  }
}
