package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.graph.Site;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Placements that another machine may not have. */
final class PinnedDeviceRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "pinned-device",
          Severity.WARNING,
          "Nodes are pinned to a device other than the local CPU.",
          "Run the `clear-devices` pass, or load the model with `allow_soft_placement`.");

  private static final Pattern LOCAL_CPU =
      Pattern.compile(
          "(/job:localhost)?(/replica:0)?(/task:0)?(/?(device:)?cpu(:[0*])?)?",
          Pattern.CASE_INSENSITIVE);

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    Map<Integer, Optional<String>> messages = new HashMap<>();
    audit.reportGrouped(
        Audit.ANY_OP,
        site -> {
          int device = site.body().deviceId(site.node());
          return device == 0
              ? null
              : messages.computeIfAbsent(device, unused -> messageOf(site)).orElse(null);
        });
  }

  private static Optional<String> messageOf(Site site) {
    String device = site.body().device(site.node());
    return LOCAL_CPU.matcher(device).matches()
        ? Optional.empty()
        : Optional.of("Placed on " + device);
  }
}
