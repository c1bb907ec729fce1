package dev.graphmill.programs;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Feature columns with missing, repeated and negative ids, partitioned tables, and near misses of
 * both.
 */
final class FeatureSteps {
  private final Scope scope;
  private final Draft draft;

  FeatureSteps(Scope scope) {
    this.scope = scope;
    this.draft = scope.draft;
  }

  Value any() {
    int rows = draft.size();
    String combiner = "SparseSegment" + draft.pick("Sum", "Mean", "SqrtN");
    List<String> parts =
        IntStream.range(0, draft.between(3, 4)).mapToObj(unused -> column(rows, combiner)).toList();
    return draft.chance(3)
        ? new Value(scope.compute("AddN", parts), List.of(rows, 2))
        : new Value(
            scope.compute("ConcatV2", parts, scope.constant(1)), List.of(rows, 2 * parts.size()));
  }

  private String column(int rows, String combiner) {
    // Between -2 and 2, where 0 stands for no id.
    String spread =
        scope.add(
            "Mul",
            scope.add("Tanh", scope.input(List.of(rows, draft.size()))),
            scope.constant("2.9"));
    String dense = scope.add("Cast", spread, "DstT=int32");
    String indices = scope.add("Where", scope.add("NotEqual", dense, scope.constant(0)));
    String ids = scope.add("GatherNd", dense, indices);
    String shape = scope.add("Shape", dense, "out_type=int64");
    String kept =
        scope.add(
            "Reshape",
            scope.add(
                "Where", scope.add("GreaterEqual", ids, scope.constant(draft.chance(20) ? 2 : 0))),
            scope.constant(List.of(-1)));
    String filled =
        scope.add(
            "SparseFillEmptyRows",
            gather(
                draft.chance(20)
                    ? scope.add("ReverseV2", indices, scope.constant(List.of(0)))
                    : indices,
                kept),
            gather(ids, kept),
            shape,
            scope.constant(draft.pick(0, 0, 1)));
    String segments =
        scope.add(
            "StridedSlice",
            filled,
            scope.constant(List.of(0, 0)),
            scope.constant(List.of(0, 1)),
            scope.constant(List.of(1, 1)),
            "begin_mask=1",
            "end_mask=1",
            "shrink_axis_mask=2");
    String combined;
    if (draft.chance(2)) {
      combined = scope.add(combiner, table(draft.between(3, 4)), filled + ":1", segments);
    } else {
      String distinct = scope.add("Unique", filled + ":1");
      combined =
          scope.add(
              combiner,
              draft.chance(2) ? gather(table(3), distinct) : partitioned(distinct),
              distinct + ":1",
              segments);
    }
    if (draft.chance(20)) {
      scope.offer(new Value(combined, List.of(rows, 2)));
    }
    String isEmpty =
        scope.add(
            "Tile",
            scope.add("Reshape", filled + ":2", scope.constant(List.of(-1, 1))),
            scope.constant(List.of(1, 2)));
    return scope.compute(
        draft.pick("Select", "SelectV2"),
        isEmpty,
        scope.add(draft.chance(20) ? "OnesLike" : "ZerosLike", combined),
        combined);
  }

  /** A lookup in a table of three rows, of which the first part has two. */
  private String partitioned(String ids) {
    String part;
    String row;
    if (draft.chance(2)) {
      part = with("FloorMod", ids, 2);
      row = with("FloorDiv", ids, draft.chance(10) ? 3 : 2);
    } else {
      String shifted = with("Sub", ids, 1);
      part = scope.add("Maximum", with("FloorDiv", ids, 2), with("FloorDiv", shifted, 1));
      row =
          scope.add(
              "Select",
              with("Less", part, draft.chance(10) ? 0 : 1),
              with("FloorMod", ids, 2),
              with("FloorMod", shifted, 1));
    }
    String positions =
        scope.add("Range", scope.constant(0), scope.add("Size", ids), scope.constant(1));
    String places = scope.add("DynamicPartition", positions, part, "num_partitions=2");
    String rows = scope.add("DynamicPartition", row, part, "num_partitions=2");
    return scope.add(
        "DynamicStitch",
        places,
        places + ":1",
        gather(table(2), rows),
        gather(table(draft.pick(1, 1, 1, 3)), rows + ":1"),
        "N=2");
  }

  private String with(String op, String tensor, int number) {
    return scope.add(op, tensor, scope.constant(number));
  }

  private String table(int rows) {
    return scope.constant(draft.numbers(List.of(rows, 2)));
  }

  private String gather(String table, String ids) {
    return scope.add("GatherV2", table, ids, scope.constant(0));
  }
}
