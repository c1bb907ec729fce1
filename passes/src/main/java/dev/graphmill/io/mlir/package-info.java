/**
 * Prints a graph as text in TensorFlow's MLIR dialect, and reads the bytecode of StableHLO
 * programs. {@code io.mlir.reader} reads text.
 *
 * <p>May use {@code io}. Start at {@link dev.graphmill.io.mlir.MlirFile} or {@link
 * dev.graphmill.io.mlir.StableHloModule}.
 */
package dev.graphmill.io.mlir;
