package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.ops.HostEffect;
import java.util.Set;

/** Ops that carry a program of their own. */
final class OpaquePayloadRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "opaque-payload",
          Severity.WARNING,
          "An op that carries a program which the audit cannot see into, or an `XlaCallModule` whose program calls back to the host or calls code that is not known.",
          "Audit the source that the program was made from.");

  private static final Set<String> COMPILED = Set.of("TRTEngineOp", "_TPUCompileMlir");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    audit.forEachNode(
        site -> {
          HostEffect effect = HostEffect.of(site.op());
          if (site.op().equals("XlaCallModule")) {
            XlaPrograms.concernsAbout(site)
                .forEach(
                    concern ->
                        audit.report(site, "XlaCallModule carries a program that " + concern));
          } else if (COMPILED.contains(site.op())
              || (effect != null && effect.canDo().contains("embedded_program"))) {
            audit.report(site, site.op() + " carries a program that no rule has checked");
          }
        });
  }
}
