package dev.graphmill.rewrite.safety;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.ImportCheck;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.FactCache;
import dev.graphmill.graph.FactKey;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Liveness;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Keeps track of where edits have shown TensorFlow more of a graph's shapes than it saw before.
 * That is not free. A session refuses a feed that does not fit the shape inferred for its tensor,
 * and the importer refuses shapes that do not fit each other, even in nodes that never run.
 */
public final class SharperShapes {
  /** The nodes after a sharpened one. Those from {@code firstUnseen} on were added later. */
  private record Reached(BitSet nodes, int firstUnseen) {
    boolean has(int node) {
      return node >= firstUnseen || nodes.get(node);
    }
  }

  /**
   * The top-level nodes that lead to an input, of the first {@code size}, and whether one is a
   * call.
   */
  private record BeforeInputs(Liveness nodes, int size, boolean hasCall) {
    static BeforeInputs of(Body top, int[] inputs) {
      Liveness before = new Liveness(top);
      Arrays.stream(inputs)
          .forEach(input -> top.dataInputs(input).forEach(operand -> before.keep(operand.node())));
      boolean hasCall =
          IntStream.concat(Arrays.stream(inputs), Arrays.stream(before.inOrderFound()))
              .anyMatch(other -> top.callee(other) != null);
      return new BeforeInputs(before, top.size(), hasCall);
    }
  }

  private static final FactKey<BeforeInputs> BEFORE_INPUTS = FactKey.forOnePass();

  private final Map<Body, Reached> reached = new LinkedHashMap<>();
  private boolean forbidden;

  /** From here on, no edit may sharpen a shape. */
  public void forbid() {
    forbidden = true;
  }

  boolean isAllowed(Body body, int node, Protection protection) {
    if (forbidden || !protection.hasComputedInputs()) {
      return !forbidden;
    }
    Body top = body.graph().top();
    FactCache facts = body.graph().facts();
    FactCache.Update<BeforeInputs> walk =
        stale -> BeforeInputs.of(top, protection.computedInputs());
    if (body == top && node >= facts.get(BEFORE_INPUTS, walk).size()) {
      facts.refresh(BEFORE_INPUTS);
    }
    BeforeInputs before = facts.get(BEFORE_INPUTS, walk);
    return body == top ? !before.nodes().isKept(node) : !before.hasCall();
  }

  /** Call while the node still has its readers. */
  void note(Body body, int node) {
    BitSet nodes =
        reached.computeIfAbsent(body, same -> new Reached(new BitSet(), body.size())).nodes();
    IntList pending = new IntList();
    pending.add(node);
    while (!pending.isEmpty()) {
      int next = pending.pop();
      for (int use = nodes.get(next) ? Body.NONE : body.firstUse(next);
          use != Body.NONE;
          use = body.nextUse(use)) {
        if (body.usePort(use) != Body.CONTROL) {
          pending.add(body.useConsumer(use));
        }
      }
      nodes.set(next);
    }
  }

  /** Whether the node may show more than it did, so that new readers of it must be noted. */
  public boolean hasReached(Body body, int node) {
    Reached known = reached.get(body);
    return known != null && known.has(node);
  }

  /** Whether TensorFlow's importer might refuse the graph for the shapes that it can now see. */
  public boolean mayBreakImport(GraphGuards graph) {
    if (reached.isEmpty()) {
      return false;
    }
    CallGraph calls = graph.calls();
    Set<Body> affected = new LinkedHashSet<>();
    for (GraphFunction function : calls.calleesFirst()) {
      if (reached.containsKey(function.body())
          || calls.callees(function.body()).stream()
              .anyMatch(callee -> affected.contains(callee.body()))) {
        affected.add(function.body());
      }
    }
    affected.add(graph.graph().top());
    return affected.stream().anyMatch(new ImportCheck(graph.graph(), this::hasReached)::mayRefuse);
  }
}
