package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.io.layered.LayeredModel;

/** Scales that TFLite's interpreter refuses as it opens a model or prepares its operators. */
final class BadQuantizationRule implements Rule, LayeredAudit.Check {
  private static final RuleInfo INFO =
      new RuleInfo(
          "bad-quantization",
          Severity.ERROR,
          "A TFLite tensor has invalid quantization parameters: its scales do not match its zero points or its shape,"
              + " its quantized dimension does not exist, or an operator needs other scales or zero points. Only a `warning` if that depends on"
              + " whether XNNPACK runs the operator.",
          "Convert the model again with a current converter.");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    // A graph keeps its scales in ordinary tensors.
  }

  @Override
  public void check(LayeredAudit audit) {
    audit.report(Severity.ERROR, LayeredModel.Concern.BAD_SCALES);
    audit.report(Severity.WARNING, LayeredModel.Concern.DOUBTFUL_SCALES);
  }
}
