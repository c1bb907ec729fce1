package dev.graphmill.engine;

import dev.graphmill.analysis.Analysis;
import dev.graphmill.analysis.GraphSummary;
import dev.graphmill.analysis.NodesAndEdges;
import dev.graphmill.analysis.OpCounts;
import dev.graphmill.analysis.Signatures;
import dev.graphmill.audit.Findings;
import dev.graphmill.drift.StructureAnalysis;
import dev.graphmill.drift.WeightAnalysis;
import dev.graphmill.flow.DeadnessAnalysis;
import dev.graphmill.flow.FrameAnalysis;
import dev.graphmill.flow.RefRelatedAnalysis;
import dev.graphmill.profile.CompositeAnalysis;
import dev.graphmill.profile.CostAnalysis;
import dev.graphmill.xla.ClusterAnalysis;
import dev.graphmill.xla.UnsafePairsAnalysis;
import java.util.List;

/** The registry of analyses. A new analysis is one line here. */
final class Analyses {
  private static final List<Analysis> ALL =
      List.of(
          new GraphSummary(),
          new OpCounts(),
          new Signatures(),
          new NodesAndEdges(),
          new Findings(),
          new StructureAnalysis(),
          new WeightAnalysis(),
          new FrameAnalysis(),
          new ClusterAnalysis(),
          new DeadnessAnalysis(),
          new UnsafePairsAnalysis(),
          new RefRelatedAnalysis(),
          new CompositeAnalysis(),
          new CostAnalysis());

  private Analyses() {}

  static List<Analysis> all() {
    return ALL;
  }
}
