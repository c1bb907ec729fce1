package dev.graphmill.graph;

/** One tensor of a body: a node and the index of one of its outputs. */
public record Output(int node, int port) {
  /** A node's first output. */
  public static Output of(int node) {
    return new Output(node, 0);
  }
}
