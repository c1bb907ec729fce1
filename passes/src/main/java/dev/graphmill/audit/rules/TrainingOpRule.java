package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.ops.Ops;

/** Training ops that were left in the graph. */
final class TrainingOpRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "training-op",
          Severity.INFO,
          "The graph contains an optimizer op, a gradient op, or a batch norm in training"
              + " mode.",
          "Export for inference, or run `optimize --passes inference` with the outputs that you serve.");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    audit.reportGroupedByAttrs(
        op -> Ops.FUSED_BATCH_NORM.contains(op.id()) || OpCategories.of(op).equals("training"),
        site -> {
          if (site.body().is(site.node(), Ops.FUSED_BATCH_NORM)
              && site.attrs().bool("is_training")) {
            return site.op() + " is in training mode";
          }
          return OpCategories.of(site.body().op(site.node())).equals("training")
              ? site.op() + " is only for training"
              : null;
        });
  }
}
