package dev.graphmill.rewrite.driver;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Journal;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.NodePass;
import dev.graphmill.rewrite.PassStats;
import dev.graphmill.rewrite.Rewriter;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * Drives several {@link NodePass}es through one body. Nodes come producers first, and each meets
 * only the passes for its op. After an edit, the body's {@link Journal} says what to look at again.
 */
final class Worklist {
  private final List<NodePass> passes;
  private final List<PassStats> stats;
  private final Rewriter rewriter;
  private final Body body;
  private final OpSet[] ops;
  private final IntConsumer[] visitors;
  private final IntList again = new IntList();

  /** The nodes that the walk has yet to come to, or that are in {@link #again}. */
  private final BitSet waiting = new BitSet();

  private int cursor;

  /** With one entry of {@code stats} for each pass. */
  Worklist(List<NodePass> passes, List<PassStats> stats, Rewriter rewriter) {
    this.passes = passes;
    this.stats = stats;
    this.rewriter = rewriter;
    this.body = rewriter.body();
    this.ops = new OpSet[passes.size()];
    this.visitors = new IntConsumer[passes.size()];
    Arrays.setAll(ops, pass -> passes.get(pass).ops());
    Arrays.setAll(visitors, pass -> passes.get(pass).start(rewriter));
  }

  void run() {
    cursor = body.journal().end();
    waiting.set(0, body.size());
    boolean anyWanted = Arrays.stream(ops).anyMatch(body::hasOp);
    for (int node : anyWanted ? body.topologicalOrder() : new int[0]) {
      visit(node);
      while (!again.isEmpty()) {
        visit(again.pop());
      }
    }
    for (int pass = 0; pass < ops.length; pass++) {
      NodePass finishing = passes.get(pass);
      book(pass, unused -> finishing.finish(rewriter), Body.NONE);
    }
  }

  private void visit(int node) {
    waiting.clear(node);
    for (int pass = 0; pass < ops.length; pass++) {
      if (body.is(node, ops[pass])) {
        book(pass, visitors[pass], node);
        if (cursor < body.journal().end()) {
          catchUp();
        }
      }
    }
  }

  /**
   * A node that has lost some readers, but not all, waits for the next round. A node with thousands
   * would else be looked at for each.
   */
  private void catchUp() {
    Journal journal = body.journal();
    for (; cursor < journal.end(); cursor++) {
      int node = journal.node(cursor);
      if (body.isLive(node)
          && !waiting.get(node)
          && (journal.isEdit(cursor) || body.useCount(node) == 0)) {
        waiting.set(node);
        again.add(node);
      }
    }
  }

  private void book(int pass, IntConsumer work, int node) {

    Graph graph = body.graph();
    PassStats ofPass = stats.get(pass);
    long visits = graph.visits();
    long facts = graph.facts().built();
    int nodes = body.nodeCount();
    rewriter.graph().credit(ofPass);
    work.accept(node);
    ofPass.addWork(
        graph.visits() - visits, graph.facts().built() - facts, nodes - body.nodeCount());
  }
}
