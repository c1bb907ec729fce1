package dev.graphmill.view;

import dev.graphmill.engine.Presets;
import dev.graphmill.facts.xla.Blocker;
import dev.graphmill.facts.xla.Candidates;
import dev.graphmill.facts.xla.Clusters;
import dev.graphmill.facts.xla.XlaOptions;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.passes.xla.XlaStep;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.tables.Subject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;

/**
 * What the {@code xla} preset does with each node, on a copy. The functions of a meta graph are
 * clustered one by one, since the view draws them uninlined.
 *
 * @param blockers why a node is in no cluster
 */
record XlaMarks(Map<NodeName, String> clusters, Map<NodeName, String> blockers) {
  static final XlaMarks NONE = new XlaMarks(Map.of(), Map.of());

  static XlaMarks of(Subject subject) {
    GraphRewriter copy = subject.editableCopy();
    List<Body> bodies = new ArrayList<>(List.of(copy.graph().top()));
    boolean hasMeta = copy.meta() != null;
    if (hasMeta) {
      CallGraph calls = copy.calls();
      calls.reachableFrom(calls.callees(copy.graph().top())).stream()
          .map(GraphFunction::body)
          .filter(Body::isRewritable)
          .forEach(bodies::add);
    }
    XlaMarks marks = new XlaMarks(new HashMap<>(), new HashMap<>());
    XlaOptions options = XlaOptions.of(subject.options());
    for (Body body : bodies) {
      IntPredicate lowered =
          node ->
              hasMeta
                  && !Candidates.isForced(body, node)
                  && (body.callee(node) != null
                      || body.attrs(node).bool("_lower_using_switch_merge"));
      Map<Integer, Blocker> blocked = new HashMap<>();
      XlaStep.Context context = new XlaStep.Context(copy.of(body), options, blocked::put, lowered);
      Presets.stagesOf("xla").stream()
          .flatMap(stage -> stage.passes().stream())
          .forEach(step -> ((XlaStep) step).apply(context));
      marks.add(body, blocked);
    }
    return marks;
  }

  private void add(Body body, Map<Integer, Blocker> blocked) {
    Clusters found = new Clusters(body);
    List<String> names = found.names();
    String where = body.function() == null ? "" : " of " + body.functionName();
    for (int node : body.nodes()) {
      Blocker blocker = blocked.get(node);
      if (found.of(node) != Clusters.NONE) {
        clusters.put(NodeName.of(body, node), names.get(found.of(node)) + where);
      } else if (blocker != null) {
        blockers.put(
            NodeName.of(body, node),
            blocker.reason().label() + (blocker.detail() == null ? "" : ": " + blocker.detail()));
      }
    }
  }
}
