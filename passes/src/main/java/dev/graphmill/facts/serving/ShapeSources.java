package dev.graphmill.facts.serving;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.DataTypes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;

/**
 * Finds the tensors whose values decide a shape, such as the mask that a Where reads. It is an
 * estimate from ops and types, which stays in one body and stops at a Merge.
 */
final class ShapeSources {

  /** Other ops take their data first, and their sizes as integers after it. */
  private static final OpSet SIZED_BY_ANY_INPUT =
      OpSet.of(
          "Fill",
          "Range",
          "Where",
          "ListDiff",
          "Unique",
          "UniqueV2",
          "UniqueWithCounts",
          "UniqueWithCountsV2",
          "NonMaxSuppression",
          "NonMaxSuppressionV2",
          "NonMaxSuppressionV3",
          "NonMaxSuppressionV4",
          "NonMaxSuppressionV5");

  private ShapeSources() {}

  /**
   * Of the shapes that a node reads. The search enters only the nodes that {@code isNew} accepts.
   */
  static List<Output> of(Body body, int reader, Predicate<Output> isNew) {
    List<Output> sources = new ArrayList<>();
    Deque<Output> pending = new ArrayDeque<>(body.dataInputs(reader));
    while (!pending.isEmpty()) {
      Output tensor = pending.pop();
      int node = tensor.node();
      if (body.is(node, Ops.MERGE) || !isNew.test(tensor)) {
        continue;
      }
      for (int slot = 0; slot < body.dataInputCount(node); slot++) {
        Output input = body.input(node, slot);
        if (body.is(node, SIZED_BY_ANY_INPUT)
            || (slot > 0 && DataTypes.isInteger(body.outputType(input)))) {
          sources.add(input);
        } else {
          pending.push(input);
        }
      }
    }
    return sources;
  }
}
