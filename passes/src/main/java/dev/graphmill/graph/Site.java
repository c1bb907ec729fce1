package dev.graphmill.graph;

/** One node of a graph, in whichever body. */
public record Site(Body body, int node) {
  public String op() {
    return body.opName(node);
  }

  public Attrs attrs() {
    return body.attrs(node);
  }
}
