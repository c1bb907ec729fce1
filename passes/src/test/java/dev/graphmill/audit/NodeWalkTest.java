package dev.graphmill.audit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Site;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.testing.GraphText;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class NodeWalkTest {
  private static final RuleInfo FIRST = new RuleInfo("first", Severity.INFO, "", "");
  private static final RuleInfo SECOND = new RuleInfo("second", Severity.INFO, "", "");

  private final List<String> events = new ArrayList<>();
  private final NodeWalk walk =
      new NodeWalk(
          GraphText.graph(
              "def f(a: float) { b = Neg(a); return b }; x = Placeholder(); y = Neg(x); z = Abs(y)"),
          (rule, fault) -> events.add(rule.id() + " failed"));

  private void note(Site site) {
    events.add(site.body().name(site.node()));
  }

  @Test
  void ruleMeetsOnlyItsOpsAndThenEnds() {
    walk.add(FIRST, op -> op.name().equals("Neg"), null, this::note);
    walk.addEnding(FIRST, () -> events.add("end"));
    walk.run();
    assertThat(events).containsExactly("y", "b", "end");
  }

  @Test
  void ruleThatFailsIsReportedOnceAndTheOthersGoOn() {
    walk.add(
        FIRST,
        Audit.ANY_OP,
        null,
        site -> {
          throw new GraphException(ErrorCode.CYCLE, "broken");
        });
    walk.addEnding(FIRST, () -> events.add("end"));
    walk.add(SECOND, Audit.ANY_OP, null, this::note);
    walk.run();
    assertThat(events).containsExactly("first failed", "x", "y", "z", "b");
  }

  @Test
  void ruleIsAskedOnceAboutNodesThatDifferOnlyInAnnotations() {
    NodeWalk repeats =
        new NodeWalk(
            GraphText.graph(
                "x = Placeholder(); a = LeakyRelu(x, alpha=0.5); b = LeakyRelu(a, alpha=0.5, _note=\"b\");"
                    + " c = LeakyRelu(b, alpha=0.25); d = LeakyRelu(c, alpha=0.5)"),
            (rule, fault) -> events.add("failed"));
    repeats.add(
        FIRST,
        op -> op.name().equals("LeakyRelu"),
        site -> events.add("asked") && site.attrs().real("alpha") == 0.5f,
        this::note);
    repeats.run();
    assertThat(events).containsExactly("asked", "a", "b", "asked", "d");
  }
}
