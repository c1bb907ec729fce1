package dev.graphmill.engine;

import dev.graphmill.analysis.Analysis;
import dev.graphmill.analysis.GraphSummary;
import dev.graphmill.analysis.NodesAndEdges;
import dev.graphmill.analysis.OpCounts;
import dev.graphmill.analysis.Signatures;
import java.util.List;

/** The registry of analyses. A new analysis is one line here. */
public final class Analyses {
  private static final List<Analysis> ALL =
      List.of(new GraphSummary(), new OpCounts(), new Signatures(), new NodesAndEdges());

  private Analyses() {}

  public static List<Analysis> all() {
    return ALL;
  }
}
