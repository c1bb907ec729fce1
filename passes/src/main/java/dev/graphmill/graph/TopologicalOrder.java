package dev.graphmill.graph;

import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.util.Arrays;

/** Depth-first, with a stack of its own. A file that is already sorted keeps its order. */
final class TopologicalOrder {
  private static final int DONE = -1;

  private TopologicalOrder() {}

  static int[] of(Body body) {
    int size = body.size();
    EdgeColumns edges = body.edges;
    int[] order = new int[size];
    int count = 0;
    // 0: not seen. Otherwise one more than the next input slot to visit, or DONE.
    int[] progress = new int[size];
    IntList stack = new IntList();
    for (int root = 0; root < size; root++) {
      if (progress[root] != 0 || !body.isLive(root)) {
        continue;
      }
      int node = root;
      progress[node] = 1;
      while (node != Body.NONE) {
        int slot = progress[node] - 1;
        if (slot == edges.rowSize[node]) {
          progress[node] = DONE;
          order[count++] = node;
          node = stack.isEmpty() ? Body.NONE : stack.pop();
          continue;
        }
        progress[node]++;
        int producer = edges.producers[edges.rowStart[node] + slot];
        if (progress[producer] == DONE || body.isBackEdge(producer, node)) {
          continue;
        }
        if (progress[producer] != 0) {
          throw new GraphException(
              ErrorCode.CYCLE, "Node " + body.describe(producer) + " depends on itself");
        }
        stack.add(node);
        node = producer;
        progress[node] = 1;
      }
    }
    return count == size ? order : Arrays.copyOf(order, count);
  }
}
