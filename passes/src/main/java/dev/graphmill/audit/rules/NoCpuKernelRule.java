package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.facts.serving.CpuSupport;
import dev.graphmill.facts.serving.ServedModel;
import dev.graphmill.facts.xla.KernelTable;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.Types;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Nodes that need a GPU or a TPU. */
final class NoCpuKernelRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "no-cpu-kernel",
          Severity.ERROR,
          "TensorFlow has no CPU kernel for an op, its dtype or its channels-first "
              + "layout; cuDNN RNN ops are an example. Only a `warning` without `--target "
              + "serving`, or if the layout runs with oneDNN.",
          "Serve the model on a GPU, or run the `convert-to-nhwc` pass for a layout and "
              + "`convert-cudnn-rnn` for cuDNN ops.");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    List<Site> suspects = new ArrayList<>();
    audit.onAttrs(
        Op::isRegistered,
        site -> CpuSupport.of(site) != CpuSupport.RUNS,
        site -> {
          if (audit.usage().isLoaded(site.body())) {
            suspects.add(site);
          }
        });
    audit.afterNodes(() -> report(audit, suspects));
  }

  private static void report(Audit audit, List<Site> suspects) {
    if (suspects.isEmpty()) {
      return;
    }
    Set<Body> exempt = CpuSupport.exemptBodies(audit.graph());
    Map<TargetBlockerRule.Blocker, List<Site>> groups = new LinkedHashMap<>();
    for (Site site : suspects) {
      Severity severity = exempt.contains(site.body()) ? null : severityOf(audit, site);
      if (severity != null) {
        groups
            .computeIfAbsent(
                new TargetBlockerRule.Blocker(severity, messageOf(site)),
                unused -> new ArrayList<>())
            .add(site);
      }
    }
    groups.forEach((group, sites) -> audit.reportGroup(group.severity(), sites, group.message()));
  }

  /** Null if the node does no harm. */
  private static @Nullable Severity severityOf(Audit audit, Site site) {
    CpuSupport support = CpuSupport.of(site);
    if (support == CpuSupport.NO_KERNEL && site.body().function() == null) {
      return audit.errorOnServer();
    }
    ServedModel served = audit.usage().served();
    if (served == null) {
      return audit.usage().isReachable(site) ? Severity.WARNING : null;
    }
    return switch (served.need(site)) {
      case NEVER -> null;
      case UNTAKEN, SOMETIMES -> Severity.WARNING;
      case ALWAYS ->
          support == CpuSupport.LAYOUT_NEEDS_ONEDNN ? Severity.WARNING : audit.errorOnServer();
    };
  }

  private static String messageOf(Site site) {
    CpuSupport support = CpuSupport.of(site);
    if (KernelTable.hasKernel("CPU", site.body(), site.node())) {
      return site.op()
          + " in the layout "
          + site.attrs().string("data_format")
          + (support == CpuSupport.LAYOUT_NEEDS_ONEDNN
              ? " needs a GPU, or a CPU on which oneDNN is on"
              : " needs a GPU: no CPU kernel takes it");
    }
    String type = Types.name(site.attrs().type("T"));
    return site.op()
        + (type == null ? "" : " on " + type)
        + " has no CPU kernel"
        + (KernelTable.hasKernel("GPU", site.body(), site.node()) ? ", and needs a GPU" : "");
  }
}
