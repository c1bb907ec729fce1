package dev.graphmill.rewrite.driver;

import dev.graphmill.graph.Graph;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.NodePass;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassStats;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One step of a round: a pass by itself, or the {@link NodePass}es that share a worklist. */
final class Phase {
  private final List<Pass> passes = new ArrayList<>();

  private Phase() {}

  /** In a stage that runs once, each pass sees all that the one before it has done. */
  static List<Phase> of(Stage stage) {
    List<Phase> phases = new ArrayList<>();
    Pass previous = null;
    for (Pass pass : stage.passes()) {
      if (!(stage.repeats() && previous instanceof NodePass && pass instanceof NodePass)) {
        phases.add(new Phase());
      }
      phases.get(phases.size() - 1).passes.add(pass);
      previous = pass;
    }
    return phases;
  }

  List<Pass> passes() {
    return passes;
  }

  /** Adds to {@code stats}, which has an entry for each of the passes. */
  void run(GraphRewriter rewriter, QuietBodies quiet, List<PassStats> stats) {
    long start = System.nanoTime();
    long[] visitsBefore = new long[stats.size()];
    Arrays.setAll(visitsBefore, pass -> stats.get(pass).visits());
    rewriter.startPass(stats.get(0));
    quiet.startPass();
    if (passes.size() == 1) {
      runAlone(rewriter, quiet, stats.get(0));
    } else {
      List<NodePass> sharing = passes.stream().map(NodePass.class::cast).toList();
      quiet.runOnChanged(this, body -> new Worklist(sharing, stats, body).run());
    }
    // Reading the clock at each node would cost more than most visits, so time is split by those.
    double nanos = (double) (System.nanoTime() - start);
    long allVisits = 0;
    for (int pass = 0; pass < stats.size(); pass++) {
      allVisits += stats.get(pass).visits() - visitsBefore[pass] + 1;
    }
    for (int pass = 0; pass < stats.size(); pass++) {
      PassStats ofPass = stats.get(pass);
      ofPass.addRun(
          (long)
              (nanos * (double) (ofPass.visits() - visitsBefore[pass] + 1) / (double) allVisits));
    }
  }

  private void runAlone(GraphRewriter rewriter, QuietBodies quiet, PassStats stats) {
    Graph graph = rewriter.graph();
    long nodes = graph.nodeCount();
    long visits = graph.visits();
    long facts = graph.facts().built();
    if (passes.get(0) instanceof BodyPass pass) {
      quiet.runOnChanged(pass, one -> pass.run(one.body(), one));
    } else {
      passes.get(0).run(graph, rewriter);
    }
    stats.addWork(
        graph.visits() - visits, graph.facts().built() - facts, nodes - graph.nodeCount());
  }
}
