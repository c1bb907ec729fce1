package dev.graphmill.facts.shape;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.Ports;
import dev.graphmill.ops.FactTable;
import dev.graphmill.ops.OpSignature;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.OpDef;

/** The ranks that an op demands and the shapes that it promises, as sweep_ranks.py found them. */
final class OpRanks {
  private static final String ANY = "*";
  private static final int HIGHEST_RANK_TRIED = 6;

  /** The sweep tried every value of these, or they have no bearing on a shape. */
  private static final Set<String> HARMLESS_KINDS = Set.of("type", "list(type)", "bool", "float");

  private record Row(List<String> ranksByInput, List<Shape> outputs) {}

  private static final Map<String, Row> ROWS = new HashMap<>();

  static {
    for (String[] row : FactTable.rows(OpRanks.class, "op-ranks.tsv")) {
      ROWS.put(
          row[0],
          new Row(
              FactTable.items(row[1]),
              FactTable.items(row[2]).stream().map(OpRanks::shapeOf).toList()));
    }
  }

  private OpRanks() {}

  /** False if an input has a rank that the op refuses. */
  static boolean fit(Node node) {
    Row row = rowOf(node);
    if (row == null) {
      return true;
    }
    List<OpDef.ArgDef> arguments = definitionOf(node).getInputArgList();
    int slot = 0;
    for (int index = 0; index < Math.min(arguments.size(), row.ranksByInput().size()); index++) {
      String allowed = row.ranksByInput().get(index);
      if (!allowed.equals(ANY) && slot >= 0 && slot < node.inputCount()) {
        int rank = node.shape(slot).rank();
        if (rank >= 0 && rank <= HIGHEST_RANK_TRIED && !allowed.contains(String.valueOf(rank))) {
          return false;
        }
      }
      slot += Ports.width(arguments.get(index), node.attrs);
    }
    return true;
  }

  /** What the node gives whatever its inputs are; empty if that is not known. */
  static List<Shape> outputs(Node node) {
    Row row = rowOf(node);
    return row == null ? List.of() : row.outputs();
  }

  private static @Nullable Row rowOf(Node node) {
    Row row = ROWS.get(node.op());
    OpSignature signature = node.body.op(node.index).signature();
    if (row == null || signature == null) {
      return null;
    }
    for (OpDef.AttrDef attr : signature.def().getAttrList()) {
      if (attr.hasDefaultValue()
          && !HARMLESS_KINDS.contains(attr.getType())
          && !node.attrs.raw(attr.getName()).equals(signature.defaultOf(attr.getName()))) {
        return null;
      }
    }
    return row;
  }

  private static OpDef definitionOf(Node node) {
    return requireNonNull(node.body.op(node.index).signature()).def();
  }

  private static Shape shapeOf(String text) {
    if (text.equals(ANY)) {
      return Shape.UNRANKED;
    }
    return Shape.of(
        Arrays.stream(text.split("[\\[\\] ]", -1))
            .filter(size -> !size.isEmpty())
            .mapToLong(size -> size.equals("?") ? Shape.UNKNOWN : Long.parseLong(size))
            .toArray());
  }
}
