package dev.graphmill.audit.rules;

import static java.util.Objects.requireNonNull;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import java.util.List;

/** Attributes that an op does not declare. */
final class UnknownAttrRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "unknown-attr",
          Severity.WARNING,
          "A node has an attribute that its op does not declare. TensorFlow 2.18 ignores "
              + "it; older releases reject the graph.",
          "Use a runtime as new as the exporter, or export with strip_default_attrs.");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    OpDefinitions definitions = OpDefinitions.of(audit);
    audit.reportGroupedByAttrs(
        op -> definitions.of(op) != null,
        site -> {
          List<String> names = requireNonNull(definitions.at(site)).undeclaredIn(site.attrs());
          return names.isEmpty()
              ? null
              : site.op() + " has no attribute " + String.join(", ", names);
        });
  }
}
