package dev.graphmill.audit.rules;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.FactKey;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;
import java.util.BitSet;

/**
 * The nodes that TensorFlow may run while it imports a graph, whatever is fetched later. To infer a
 * shape it evaluates what that is computed from, if no op on the way is marked stateful. ReadFile
 * is not.
 */
final class AtImport {
  private static final FactKey<BitSet> COMPUTABLE = FactKey.untilEdited();

  private AtImport() {}

  static boolean mayRun(Site site) {
    Body body = site.body();
    return body.useCount(site.node()) > 0
        && body.graph().facts().get(COMPUTABLE, body, stale -> computable(body)).get(site.node());
  }

  /** Works forwards from what is not computable, since a graph under audit may have cycles. */
  private static BitSet computable(Body body) {
    BitSet computable = new BitSet();
    IntList unknown = new IntList();
    for (int node = 0; node < body.size(); node++) {
      OpSignature signature = body.isNode(node) ? body.op(node).signature() : null;
      if (signature == null
          || signature.def().getIsStateful()
          || (body.is(node, Ops.PLACEHOLDER) && body.dataInputCount(node) == 0)) {
        unknown.add(node);
      } else {
        computable.set(node);
      }
    }
    while (!unknown.isEmpty()) {
      for (int use = body.firstUse(unknown.pop()); use != Body.NONE; use = body.nextUse(use)) {
        int reader = body.useConsumer(use);
        if (body.usePort(use) != Body.CONTROL
            && computable.get(reader)
            && !body.is(reader, Ops.TELLS_SHAPE)) {
          computable.clear(reader);
          unknown.add(reader);
        }
      }
    }
    return computable;
  }
}
