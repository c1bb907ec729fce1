package dev.graphmill.audit.rules;

import static java.util.Objects.requireNonNull;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.facts.serving.CpuSupport;
import dev.graphmill.graph.Site;
import dev.graphmill.options.Option;
import java.util.List;
import java.util.function.Function;

/** Attributes that are missing, or have a value that the op does not allow. */
final class InvalidAttrRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "invalid-attr",
          Severity.ERROR,
          "A required attribute is missing, or has a value that the op does not allow. With `--target serving`, only `info` if the node never runs and its types are sound.",
          "Export the model again, with a TensorFlow no newer than the runtime.");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public List<Option<?>> options() {
    return List.of(OpDefinitions.OPTION);
  }

  @Override
  public void check(Audit audit) {
    OpDefinitions definitions = OpDefinitions.of(audit);
    Function<Site, List<String>> faultsOf =
        site -> requireNonNull(definitions.at(site)).invalidIn(site.attrs());
    audit.onAttrs(
        op -> definitions.of(op) != null,
        site -> !faultsOf.apply(site).isEmpty(),
        site -> {
          if (OpDefinition.attrsAreFixedIn(site.body()) && !isUnreadConstant(audit, site)) {
            boolean isHarmless =
                audit.isForServer()
                    && !stopsServer(audit, requireNonNull(definitions.at(site)), site);
            for (String fault : faultsOf.apply(site)) {
              if (isHarmless) {
                audit.report(Severity.INFO, site, fault);
              } else {
                audit.reportLoadFault(site, fault);
              }
            }
          }
        });
  }

  /** A server reads every node's types, and the other attributes only when it makes a kernel. */
  private static boolean stopsServer(Audit audit, OpDefinition definition, Site site) {
    return audit.usage().runsOnServer(site)
        || definition.leavesTypesOpen(site.body().op(site.node()), site.attrs())
        || (site.body().function() == null && CpuSupport.of(site) == CpuSupport.NO_KERNEL);
  }

  /**
   * An MLIR dump may leave out a constant's value. The module already has a not-audited warning.
   */
  private static boolean isUnreadConstant(Audit audit, Site site) {
    return audit.subject().model().gap() != null && site.op().equals("Const");
  }
}
