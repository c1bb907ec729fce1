package dev.graphmill.rewrite.safety;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.Body;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Counts how often each node of a body is named in the {@code _class} attribute of another. */
public final class Colocation {
  private final Body body;

  /** Null until it is first asked for. */
  private int @Nullable [] counts;

  Colocation(Body body) {
    this.body = body;
  }

  public boolean isTarget(int node) {
    if (counts == null) {
      counts = new int[body.size()];
      for (int other = 0; other < body.size(); other++) {
        count(other, 1);
      }
    }
    int[] known = requireNonNull(counts);
    return node < known.length && known[node] > 0;
  }

  /** Counts a node's entries in, with 1, or out, with -1, as it comes, goes or changes. */
  public void count(int node, int change) {
    if (counts != null && body.isNode(node)) {
      for (String name : body.attrs(node).colocatedWith()) {
        int target = body.find(name);
        if (target != Body.NONE && target != node) {
          if (target >= counts.length) {
            counts = Arrays.copyOf(counts, 2 * body.size());
          }
          counts[target] += change;
        }
      }
    }
  }

  /** Call once a target has another name. */
  public void forget() {
    counts = null;
  }
}
