package dev.graphmill.graph;

/** What parsing alone tells of a graph as it was stored. */
public record GraphCounts(
    long nodes,
    long functions,
    long functionNodes,
    long dataEdges,
    long controlEdges,
    long functionDataEdges,
    long functionControlEdges,
    long constBytes,
    boolean allNamed) {}
