package dev.graphmill.view;

import dev.graphmill.facts.flow.Frames;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Site;
import dev.graphmill.graph.Verifier;
import dev.graphmill.ops.Ops;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The innermost loop around each node: a v1 frame, or the While node that leads to its function.
 */
final class LoopMarks {
  private LoopMarks() {}

  static Map<NodeName, String> of(Graph graph) {
    Map<NodeName, String> loops = new HashMap<>();
    CallGraph calls = CallGraph.of(graph);
    List<GraphFunction> callersFirst = new ArrayList<>(calls.calleesFirst());
    Collections.reverse(callersFirst);
    Set<GraphFunction> functions = new LinkedHashSet<>(callersFirst);
    functions.addAll(graph.functions());

    mark(graph.top(), null, loops);
    for (GraphFunction function : functions) {
      String around =
          calls.sites(function).stream()
              .map((Site site) -> loops.get(NodeName.of(site.body(), site.node())))
              .filter(Objects::nonNull)
              .findFirst()
              .orElse(null);
      mark(function.body(), around, loops);
    }
    return loops;
  }

  private static void mark(Body body, @Nullable String around, Map<NodeName, String> loops) {
    Frames frames = null;
    if (body.hasOp(Ops.ENTER)) {
      Verifier.verify(body);
      frames = Frames.of(body);
    }
    for (int node : body.nodes()) {
      NodeName name = NodeName.of(body, node);
      if (body.is(node, Ops.WHILE)) {
        loops.put(name, name.node() + (body.function() == null ? "" : " of " + name.function()));
      } else if (frames != null && frames.frameOf(node) != Frames.ROOT) {
        loops.put(name, frames.name(frames.frameOf(node)));
      } else if (around != null) {
        loops.put(name, around);
      }
    }
  }
}
