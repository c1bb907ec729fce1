package dev.graphmill.audit.rules;

import static java.util.Objects.requireNonNull;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.weights.ConstantDigest;
import dev.graphmill.graph.Attrs;
import dev.graphmill.io.Weight;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.TensorDigest;

/** Weights that hold NaN or infinite values. */
final class NonFiniteWeightsRule implements Rule, LayeredAudit.Check {
  private static final RuleInfo INFO =
      new RuleInfo(
          "non-finite-weights",
          Severity.WARNING,
          "A constant or a saved variable contains NaN or infinity. A single value is "
              + "only `info`, since masks and bounds use infinities on purpose.",
          "Go back to a checkpoint from before the training diverged.");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    audit.onAttrs(
        op -> Ops.CONST.contains(op.id()),
        site -> holdsNonFinite(site.attrs()),
        site -> {
          ConstantDigest constant = requireNonNull(ConstantDigest.of(site.attrs()));
          audit.report(
              severity(constant.elements()),
              site,
              "The constant " + describe(constant.values().nonFinite(), constant.elements()));
        });
    Checkpoint checkpoint = audit.subject().checkpoint();
    if (checkpoint != null) {
      checkpoint
          .entries()
          .forEach(
              (key, entry) -> {
                long count =
                    DataTypes.isFloating(entry.getDtype()) && checkpoint.canRead(key)
                        ? checkpoint.digest(key).nonFinite()
                        : 0;
                if (count > 0) {
                  long size = Shape.of(entry.getShape()).elementCount();
                  audit.reportGraph(
                      severity(size), "The variable \"" + key + "\" " + describe(count, size));
                }
              });
    }
  }

  @Override
  public void check(LayeredAudit audit) {
    for (Weight weight : audit.model().weights) {
      TensorDigest digest = weight.values().digest();
      if (digest != null && digest.nonFinite() > 0) {
        audit.report(
            severity(weight.elements()),
            null,
            "The weight \""
                + weight.name()
                + "\" "
                + describe(digest.nonFinite(), weight.elements()));
      }
    }
  }

  private static boolean holdsNonFinite(Attrs constant) {
    ConstantDigest digest =
        DataTypes.isFloating(constant.type("dtype")) ? ConstantDigest.of(constant) : null;
    return digest != null && digest.values().nonFinite() > 0;
  }

  private static Severity severity(long elements) {
    return elements == 1 ? Severity.INFO : Severity.WARNING;
  }

  private static String describe(long count, long elements) {
    return "is NaN or infinite in " + count + " of " + elements + " elements";
  }
}
