package dev.graphmill.verify;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/**
 * Finds the top-level nodes that a session would run. It reads the generated protos, so that a
 * fault in the core's own graph cannot hide from the check on its rewrites.
 */
final class Reach {
  private final Map<String, NodeDef> nodes = new HashMap<>();

  Reach(GraphDef graph) {
    graph.getNodeList().forEach(node -> nodes.put(node.getName(), node));
  }

  Map<String, NodeDef> nodesByName() {
    return nodes;
  }

  /** Everything upstream of the roots, short of the fed tensors. */
  List<NodeDef> from(Collection<String> roots, Set<TensorName> fed) {
    List<NodeDef> reached = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    Deque<String> pending = new ArrayDeque<>();
    // A bare name may be run as a target, which feeding one of its outputs does not prevent.
    roots.forEach(
        root -> pending.add(root.contains(":") || root.startsWith("^") ? root : "^" + root));
    while (!pending.isEmpty()) {
      TensorName tensor = TensorName.parse(pending.pop());
      NodeDef node = nodes.get(tensor.node());
      if (node != null && !fed.contains(tensor) && seen.add(tensor.node())) {
        reached.add(node);
        pending.addAll(node.getInputList());
      }
    }
    return reached;
  }
}
