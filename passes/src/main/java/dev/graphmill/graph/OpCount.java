package dev.graphmill.graph;

/** How many nodes of one graph have one op. */
public record OpCount(String op, long nodes, long functionNodes) {}
