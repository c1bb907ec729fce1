package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.facts.weights.GraphWeights;
import dev.graphmill.graph.Site;
import dev.graphmill.io.Weight;
import dev.graphmill.ops.Ops;
import dev.graphmill.wire.Span;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** Large weights that are stored more than once. */
final class DuplicateWeightsRule implements Rule, LayeredAudit.Check {
  private static final RuleInfo INFO =
      new RuleInfo(
          "duplicate-weights",
          Severity.INFO,
          "Two numeric constants or variables of at least 1 KiB hold the same values.",
          "Run `optimize`, which merges equal constants within a graph or function. "
              + "`--passes serve` also merges variables.");

  private static final int SMALLEST_BYTES = 1024;

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    Map<Span, Site> firstWithValue = new HashMap<>();
    audit.onAttrs(
        op -> Ops.CONST.contains(op.id()),
        site ->
            site.attrs().type("dtype") != DataType.DT_STRING
                && site.attrs().tensorBytes("value").length() >= SMALLEST_BYTES,
        site -> {
          Span value = site.attrs().tensorBytes("value");
          Site first = firstWithValue.putIfAbsent(value, site);
          if (first != null) {
            audit.report(
                site,
                "Its "
                    + value.length()
                    + " bytes are those of "
                    + first.body().describe(first.node()));
          }
        });
    Map<String, Weight> firstWithHash = new HashMap<>();
    for (GraphWeights.Held held : audit.subject().weights().all()) {
      Site site = held.site();
      String message =
          held.variable() && site != null ? repeats(held.weight(), firstWithHash) : null;
      if (site != null && message != null) {
        audit.report(site, message);
      }
    }
  }

  @Override
  public void check(LayeredAudit audit) {
    Map<String, Weight> firstWithHash = new HashMap<>();
    for (Weight weight : audit.model().weights) {
      String message = repeats(weight, firstWithHash);
      if (message != null) {
        audit.report(Severity.INFO, null, message);
      }
    }
  }

  /** Null unless an earlier weight has the same values, stored in another place. */
  private static @Nullable String repeats(Weight weight, Map<String, Weight> firstWithHash) {
    String hash = weight.bytes() < SMALLEST_BYTES ? null : weight.hash();
    Weight first = hash == null ? null : firstWithHash.putIfAbsent(hash, weight);
    return first == null || first.values() == weight.values()
        ? null
        : "The "
            + weight.bytes()
            + " bytes of \""
            + weight.key()
            + "\" are those of \""
            + first.key()
            + "\"";
  }
}
