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
import java.util.List;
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
    Map<Key, Integer> firstWithEdges = new HashMap<>(body.nodeCount());
    Map<List<Object>, Integer> firstOfKind = new HashMap<>();
    for (int node : body.topologicalOrder()) {
      if (body.is(node, Ops.PURE) && isMergeable(body, rewriter, node)) {
        Key key = new Key(body, node);
        Integer first = firstWithEdges.putIfAbsent(key, node);
        // Attributes are only read once the edges agree.
        if (first != null
            && body.attrs(node) != body.attrs(first)
            && !meaningOf(body, node).equals(meaningOf(body, first))) {
          first = firstOfKind.putIfAbsent(List.of(key, meaningOf(body, node)), node);
        }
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

  private static Set<Object> meaningOf(Body body, int node) {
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

  /** A node's op, device and edges. One without data inputs also has the hash of its attributes. */
  private static final class Key {
    private final int[] edges;
    private final int hash;

    Key(Body body, int node) {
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
                  ? body.attrs(node)
                      .remember(MEANING_HASH, same -> meaningOf(body, node).hashCode())
                  : 0);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key that && hash == that.hash && Arrays.equals(edges, that.edges);
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }
}
