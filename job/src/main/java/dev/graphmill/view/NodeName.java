package dev.graphmill.view;

import dev.graphmill.graph.Body;

/** Names a node across two versions of a graph. The top level's function is empty. */
record NodeName(String function, String node) {
  static NodeName of(Body body, int node) {
    return new NodeName(body.functionName(), body.name(node));
  }
}
