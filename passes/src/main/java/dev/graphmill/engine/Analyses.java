package dev.graphmill.engine;

import dev.graphmill.audit.ModelAnalysis;
import dev.graphmill.audit.rules.Findings;
import dev.graphmill.tables.Analysis;
import dev.graphmill.tables.drift.StructureAnalysis;
import dev.graphmill.tables.drift.WeightAnalysis;
import dev.graphmill.tables.flow.DeadnessAnalysis;
import dev.graphmill.tables.flow.FrameAnalysis;
import dev.graphmill.tables.flow.RefRelatedAnalysis;
import dev.graphmill.tables.models.LayerAnalysis;
import dev.graphmill.tables.models.TensorAnalysis;
import dev.graphmill.tables.profile.CompositeAnalysis;
import dev.graphmill.tables.profile.CostAnalysis;
import dev.graphmill.tables.scan.GraphSummary;
import dev.graphmill.tables.scan.NodesAndEdges;
import dev.graphmill.tables.scan.OpCounts;
import dev.graphmill.tables.scan.Signatures;
import dev.graphmill.tables.xla.ClusterAnalysis;
import dev.graphmill.tables.xla.UnsafePairsAnalysis;
import java.util.List;

/** The registry of analyses. A new analysis, with the tables that it declares, is one line here. */
final class Analyses {
  private static final List<Analysis> ALL =
      List.of(
          new GraphSummary(),
          new OpCounts(),
          new Signatures(),
          new NodesAndEdges(),
          new Findings(),
          new ModelAnalysis(),
          new LayerAnalysis(),
          new TensorAnalysis(),
          new StructureAnalysis(),
          new WeightAnalysis(),
          new ClusterAnalysis(),
          new DeadnessAnalysis(),
          new FrameAnalysis(),
          new RefRelatedAnalysis(),
          new UnsafePairsAnalysis(),
          new CompositeAnalysis(),
          new CostAnalysis());

  private Analyses() {}

  static List<Analysis> all() {
    return ALL;
  }
}
