package dev.graphmill.tables.rewrites;

import dev.graphmill.rewrite.PassStats;
import dev.graphmill.schemas.Doc;
import dev.graphmill.schemas.GraphId;
import dev.graphmill.schemas.Table;

/** A row of the {@code pass_notes} table. */
public record PassNoteRow(
    GraphId graph,
    @Doc("The pass's name; empty in the row that says why an MLIR module is `not-rewritable`.")
        String pass,
    @Doc(Doc.FUNCTION) String function,
    @Doc("The node's name before the pass.") String node,
    @Doc("What is reported.") String key,
    @Doc("The fact.") String value) {
  public static final Table<PassNoteRow> PASS_NOTES =
      new Table<>(
          "pass_notes",
          "Facts that passes report about single nodes, such as a new name or a weight's"
              + " error.",
          PassNoteRow.class);

  public boolean isWarning() {
    return key.equals(PassStats.Note.WARNING);
  }
}
