package dev.graphmill.audit.targets;

import dev.graphmill.ops.FactTable;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** What the real converter made of each op, as sweep_tflite.py recorded it. */
final class TfliteSweep {
  /**
   * The outcome for the op's plainest use.
   *
   * @param exceptions the {@link TfliteTraits} that turn {@code builtin} around
   */
  record Outcome(boolean builtin, List<String> exceptions) {}

  private static final Map<String, Map<String, Outcome>> BY_OP_AND_TYPES = new HashMap<>();

  static {
    for (String[] row : FactTable.rows(TfliteSweep.class, "tflite-sweep.tsv")) {
      BY_OP_AND_TYPES
          .computeIfAbsent(row[0], op -> new HashMap<>())
          .put(row[1], new Outcome(row[2].equals("builtin"), FactTable.items(row[3])));
    }
  }

  private TfliteSweep() {}

  /** Null if it was not tried. The types are those of the op's type attributes, in their order. */
  static @Nullable Outcome of(String op, List<DataType> types) {
    String key =
        types.stream()
            .map(type -> type.name().substring("DT_".length()).toLowerCase(Locale.ROOT))
            .collect(Collectors.joining(","));
    return BY_OP_AND_TYPES.getOrDefault(op, Map.of()).get(key.isEmpty() ? "-" : key);
  }

  static boolean convertsAny(String op) {
    return BY_OP_AND_TYPES.getOrDefault(op, Map.of()).values().stream().anyMatch(Outcome::builtin);
  }
}
