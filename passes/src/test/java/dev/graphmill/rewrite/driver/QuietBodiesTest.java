package dev.graphmill.rewrite.driver;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.PassStats;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.testing.GraphText;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class QuietBodiesTest {
  private final GraphRewriter whole =
      new GraphRewriter(
          new ModelGraph(
              GraphText.graph(
                  "def f(a: float) { b = Neg(a); return b }; x = Placeholder(shape=[2]); z = PartitionedCall(x, f=f)"),
              null),
          new Endpoints(List.of(), List.of("z")),
          List.of(),
          ModelFolder.NONE,
          new Options(Map.of()));
  private final Body top = whole.graph().top();
  private final Rewriter rewriter = whole.of(top);

  /** How often a pass that changes nothing is run on the top level, over three rounds. */
  private int runsOfIdlePass(Runnable asks, Runnable afterFirstRound) {
    List<Body> visited = new ArrayList<>();
    QuietBodies quiet = new QuietBodies(whole);
    for (int round = 0; round < 3; round++) {
      whole.startPass(new PassStats("idle"));
      quiet.startPass();
      quiet.runOnChanged(
          this,
          one -> {
            if (one.body() == top) {
              visited.add(top);
              asks.run();
            }
          });
      if (round == 0) {
        afterFirstRound.run();
      }
    }
    return visited.size();
  }

  @Test
  void idlePassRunsAgainOnlyWhenWhatItSawHasChanged() {
    Body callee = whole.graph().function("f").body();
    Runnable nothing = () -> {};
    Runnable editCallee = () -> whole.of(callee).setDevice(callee.find("b"), "/cpu:0");
    Runnable editTop = () -> rewriter.setDevice(top.find("z"), "/cpu:0");

    assertThat(runsOfIdlePass(whole::exposures, editCallee)).isEqualTo(2);
    assertThat(runsOfIdlePass(() -> rewriter.sizesOf(Output.of(top.find("z"))), editCallee))
        .isEqualTo(2);
    assertThat(runsOfIdlePass(nothing, editCallee)).isEqualTo(1);
    assertThat(runsOfIdlePass(nothing, editTop)).isEqualTo(2);
    assertThat(runsOfIdlePass(whole::effects, nothing)).isEqualTo(1);
  }
}
