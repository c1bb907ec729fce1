package dev.graphmill.passes.mend;

import dev.graphmill.graph.Output;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Cuts up cuDNN's one vector of parameters. A cell is one layer in one direction. The vector holds
 * each cell's input matrix and recurrent matrix, with a row for each gate's unit, and after all
 * those each cell's two biases.
 *
 * @param units a scalar, as is {@code features}, the width of the first layer's input
 */
record CudnnWeights(
    FormulaWriter formula,
    CudnnMode mode,
    int layers,
    int directions,
    Output units,
    Output features) {
  /** The weights of one layer in one direction. */
  record Cell(Output inputMatrix, Output stateMatrix, Output inputBias, Output stateBias) {}

  List<Cell> cellsOf(Output vector) {
    List<Output> parts = new ArrayList<>();
    Output start = formula.integer(0);
    for (List<Output> shape : shapes()) {
      Output length = product(shape);
      Output flat =
          formula.add(
              formula
                  .spec(
                      "Slice",
                      vector,
                      formula.pack(0, List.of(start)),
                      formula.pack(0, List.of(length)))
                  .attr("Index", FormulaWriter.INT));
      parts.add(shape.size() == 1 ? flat : formula.op("Reshape", flat, formula.pack(0, shape)));
      start = formula.op("AddV2", start, length);
    }
    FormulaWriter.removeUnread(formula.rewriter(), List.of(start.node()));
    int biases = parts.size() / 2;
    return IntStream.range(0, layers * directions)
        .mapToObj(
            cell ->
                new Cell(
                    parts.get(2 * cell),
                    parts.get(2 * cell + 1),
                    parts.get(biases + 2 * cell),
                    parts.get(biases + 2 * cell + 1)))
        .toList();
  }

  /** The length of the vector. */
  Output length() {
    return shapes().stream()
        .map(this::product)
        .reduce((sum, part) -> formula.op("AddV2", sum, part))
        .orElseThrow();
  }

  /** The same, for sizes that are known. */
  static long length(CudnnMode mode, long layers, long directions, long units, long features) {
    long columns = features + (layers - 1) * directions * units + layers * (units + 2);
    return directions * mode.gates * units * columns;
  }

  private List<List<Output>> shapes() {
    Output rows = formula.op("Mul", units, formula.integer(mode.gates));
    List<List<Output>> shapes = new ArrayList<>();
    for (int cell = 0; cell < layers * directions; cell++) {
      shapes.add(
          List.of(
              rows,
              cell < directions
                  ? features
                  : formula.op("Mul", units, formula.integer(directions))));
      shapes.add(List.of(rows, units));
    }
    shapes.addAll(Collections.nCopies(shapes.size(), List.of(rows)));
    return shapes;
  }

  private Output product(List<Output> shape) {
    return shape.size() == 1 ? shape.get(0) : formula.op("Mul", shape.get(0), shape.get(1));
  }
}
