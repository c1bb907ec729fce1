package dev.graphmill.audit;

import dev.graphmill.schemas.Doc;
import dev.graphmill.schemas.GraphId;
import dev.graphmill.schemas.Table;
import org.jspecify.annotations.Nullable;

/** A row of the {@code findings} table. */
public record FindingRow(
    GraphId graph,
    @Doc("The rule's id.") String rule,
    @Doc("`error`, `warning` or `info`.") Severity severity,
    @Doc(Doc.FUNCTION) String function,
    @Doc("The node; null for a finding about the whole graph.") @Nullable String node,
    @Doc("Its op.") @Nullable String op,
    @Doc("What was found.") String message,
    @Doc("What to do about it.") String remedy,
    @Doc("Whether the outputs, or the initializers, depend on the node.")
        @Nullable Boolean reachable) {
  public static final Table<FindingRow> FINDINGS =
      new Table<>(
          "findings",
          "What the audit rules found. A finding about many similar nodes names only the first.",
          FindingRow.class);
}
