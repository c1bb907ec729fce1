package dev.graphmill.audit.rules;

import dev.graphmill.audit.FindingRow;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.tables.LayeredSubject;
import dev.graphmill.tables.Rows;
import org.jspecify.annotations.Nullable;

/** What a rule is given to check a Keras or TFLite model, and the means to report on it. */
record LayeredAudit(LayeredSubject subject, RuleInfo rule, Rows rows) {
  /** A built-in rule that also knows models without a graph. */
  interface Check {
    void check(LayeredAudit audit);
  }

  LayeredModel model() {
    return subject.model();
  }

  /** The layer takes the place of the node, and its type that of the op. */
  void report(Severity severity, LayeredModel.@Nullable Layer layer, String message) {
    rows.add(
        FindingRow.FINDINGS,
        new FindingRow(
            rows.graph(),
            rule.id(),
            severity,
            layer == null ? "" : layer.parent(),
            layer == null ? null : layer.name(),
            layer == null ? null : layer.type(),
            message,
            rule.remedy(),
            null));
  }

  /** Reports each of the reader's notes of this kind. */
  void report(Severity severity, LayeredModel.Concern concern) {
    model().notes.stream()
        .filter(note -> note.concern() == concern)
        .forEach(note -> report(severity, note.layer(), note.message()));
  }
}
