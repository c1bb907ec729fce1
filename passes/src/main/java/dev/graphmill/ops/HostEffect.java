package dev.graphmill.ops;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What an op can do to the machine that runs it.
 *
 * @param canDo such as {@code read_file}, {@code write_file}, {@code network} or {@code host_code}
 * @param family such as {@code checkpoint}, {@code vocabulary} or {@code input_pipeline}
 * @param targetInputs the data inputs that name the file or address
 * @param targetAttrs the attrs that do
 */
public record HostEffect(
    String op,
    List<String> canDo,
    String family,
    List<Integer> targetInputs,
    List<String> targetAttrs) {

  private static final Map<String, HostEffect> BY_OP =
      FactTable.rows(HostEffect.class, "host-effect-ops.tsv").stream()
          .collect(Collectors.toUnmodifiableMap(row -> row[0], HostEffect::parse));

  /** Null for an op with no known effect, which an op that the catalogue lacks may still have. */
  public static @Nullable HostEffect of(String op) {
    return BY_OP.get(op);
  }

  private static HostEffect parse(String[] row) {
    return new HostEffect(
        row[0],
        FactTable.items(row[1]),
        row[2],
        targets(row[3], "input:").stream().map(Integer::valueOf).toList(),
        targets(row[3], "attr:"));
  }

  private static List<String> targets(String cell, String kind) {
    return FactTable.items(cell).stream()
        .filter(target -> target.startsWith(kind))
        .map(target -> target.split(":", -1)[1])
        .toList();
  }
}
