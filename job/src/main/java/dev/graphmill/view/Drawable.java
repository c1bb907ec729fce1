package dev.graphmill.view;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import java.util.List;

/** A graph, and what the page says of it. */
interface Drawable {
  Graph graph();

  List<String> tags();

  /** Nodes are given by their index in the top level, which is also that in the drawing. */
  List<Drawing.Signature> signatures();

  Drawing.Facts factsOf(Body body, int node);

  /** The node that a finding is about. */
  default NodeName nodeOf(String function, String node) {
    return new NodeName(function, node);
  }

  /** What could not be worked out. */
  List<String> notes();
}
