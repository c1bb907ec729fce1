/**
 * Makes a GraphDef of each module of MLIR text. What a GraphDef cannot say is noted as a gap, and
 * such a graph is counted but never written.
 *
 * <p>May use {@code io}, {@code io.mlir} and {@code io.mlir.syntax}. Start at {@link
 * dev.graphmill.io.mlir.reader.MlirReader}, and then {@code BodyReader} and {@code Sequence}.
 */
package dev.graphmill.io.mlir.reader;
