package dev.graphmill.graph;

import org.jspecify.annotations.Nullable;

/** One tensor of a body: a node and the index of one of its outputs. */
public record Output(int node, int port) {
  /** A node's first output. */
  public static Output of(int node) {
    return new Output(node, 0);
  }

  // Written out, as a record's own methods are slow until they have been compiled.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Output that && node == that.node && port == that.port;
  }

  @Override
  public int hashCode() {
    return 31 * node + port;
  }
}
