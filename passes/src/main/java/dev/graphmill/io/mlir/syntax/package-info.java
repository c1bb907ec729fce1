/**
 * Parses MLIR text into a tree of operations. It knows how ops are spelt, and not what they mean.
 *
 * <p>May use {@code wire}, {@code limits} and {@code graph}. Start at {@link
 * dev.graphmill.io.mlir.syntax.TextPart}.
 */
package dev.graphmill.io.mlir.syntax;
