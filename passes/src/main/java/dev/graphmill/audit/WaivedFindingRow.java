package dev.graphmill.audit;

import dev.graphmill.schemas.Doc;
import dev.graphmill.schemas.GraphId;
import dev.graphmill.schemas.Table;
import org.jspecify.annotations.Nullable;

/** A row of the {@code waived_findings} table. */
public record WaivedFindingRow(
    GraphId graph,
    @Doc("The rule's id.") String rule,
    @Doc("`error`, `warning` or `info`.") Severity severity,
    @Doc(Doc.FUNCTION) String function,
    @Doc("The node; null for a finding about the whole graph.") @Nullable String node,
    @Doc("Its op.") @Nullable String op,
    @Doc("What was found.") String message,
    @Doc("What to do about it.") String remedy,
    @Doc("Whether the outputs, or the initializers, depend on the node.")
        @Nullable Boolean reachable,
    @Doc("Why it is waived; null for `--waive`, which takes no reason.") @Nullable String reason) {
  public static final Table<WaivedFindingRow> WAIVED_FINDINGS =
      new Table<>(
          "waived_findings",
          "What `--waive` and `--waivers` kept out of `findings`.",
          WaivedFindingRow.class);

  public static WaivedFindingRow of(FindingRow row, @Nullable String reason) {
    return new WaivedFindingRow(
        row.graph(),
        row.rule(),
        row.severity(),
        row.function(),
        row.node(),
        row.op(),
        row.message(),
        row.remedy(),
        row.reachable(),
        reason);
  }

  public FindingRow finding() {
    return new FindingRow(graph, rule, severity, function, node, op, message, remedy, reachable);
  }
}
