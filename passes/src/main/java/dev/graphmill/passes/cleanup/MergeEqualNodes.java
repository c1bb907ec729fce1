package dev.graphmill.passes.cleanup;

import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * {@code a = Neg(x); b = Neg(x); y = Add(a, b)} becomes {@code a = Neg(x); y = Add(a, a)}. Nodes
 * are equal when their pure op, inputs, control inputs, device and attributes are.
 */
public final class MergeEqualNodes implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo("merge-equal-nodes", "Computes equal pure nodes and equal constants once.");

  /** Up to this size, constants compare by value, however their files spell them. */
  private static final int SMALL_CONSTANT_BYTES = 512;

  private static final AttrsKey<Set<Object>> MEANING = new AttrsKey<>();
  private static final AttrsKey<Integer> MEANING_HASH = new AttrsKey<>();

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    Map<Key, Integer> firstOfKind = new HashMap<>(body.nodeCount());
    for (int node : body.topologicalOrder()) {
      if (body.is(node, Ops.PURE) && isMergeable(body, rewriter, node)) {
        Integer first = firstOfKind.putIfAbsent(new Key(body, node), node);
        if (first != null) {
          rewriter.mergeInto(node, first);
        }
      }
    }
  }

  private static boolean isMergeable(Body body, Rewriter rewriter, int node) {
    // An output that gained a consumer would no longer be guessed as one by the next run.
    if (rewriter.isFed(node) || body.useCount(node) == 0) {
      return false;
    }
    for (int slot = 0; slot < body.dataInputCount(node); slot++) {
      if (body.mayBeRef(body.input(node, slot))) {
        return false;
      }
    }
    return true;
  }

  /** What makes a node the node it is. Attributes are only read once the edges agree. */
  private static final class Key {
    private final Body body;
    private final int node;
    private final int[] edges;
    private final int hash;

    Key(Body body, int node) {
      this.body = body;
      this.node = node;
      int data = body.dataInputCount(node);
      edges = new int[3 + data + body.inputCount(node)];
      int at = 0;
      edges[at++] = body.opId(node);
      edges[at++] = body.deviceId(node);
      edges[at++] = data;
      for (int slot = 0; slot < body.inputCount(node); slot++) {
        edges[at++] = body.inputNode(node, slot);
        if (slot < data) {
          edges[at++] = body.inputPort(node, slot);
        }
      }
      Arrays.sort(edges, 3 + 2 * data, edges.length);
      hash =
          Arrays.hashCode(edges)
              + (data == 0
                  ? body.attrs(node).remember(MEANING_HASH, same -> attrs().hashCode())
                  : 0);
    }

    private Set<Object> attrs() {
      return body.attrs(node)
          .remember(
              MEANING,
              stored -> {
                Tensor small =
                    body.is(node, Ops.CONST) && !stored.hasAnnotations()
                        ? stored.tensor("value", SMALL_CONSTANT_BYTES)
                        : null;
                return small != null
                    ? Set.<Object>of(small)
                    : Set.<Object>copyOf(stored.meaningfulEntries());
              });
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key that
          && Arrays.equals(edges, that.edges)
          && (body.attrs(node) == body.attrs(that.node) || attrs().equals(that.attrs()));
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }
}
