package dev.graphmill.io.mlir.syntax;

import java.util.List;

/**
 * The operations between a pair of braces. Where there are several blocks, which only other
 * dialects branch between, their arguments and operations follow each other.
 */
public record Region(List<Value> arguments, List<Operation> operations, int blocks) {}
