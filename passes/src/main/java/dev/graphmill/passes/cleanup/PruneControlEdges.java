package dev.graphmill.passes.cleanup;

import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;

/**
 * Removes a control edge when its source has nothing to wait for, or when another path from the
 * source already makes the node wait.
 */
public final class PruneControlEdges implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "prune-control-edges",
          "Removes control edges that order nothing, or that another path implies.");

  /** These run, or let their consumers run, without all of their inputs. */
  private static final OpSet LENIENT = Ops.MERGE.union(OpSet.of("ControlTrigger"));

  /** These wait for every input, in one frame, if {@link Lowering#runsWhole} agrees. */
  private static final OpSet STRICT =
      Ops.PURE.union(
          Ops.NO_OP,
          Ops.SWITCH,
          OpSet.of(
              "LoopCond",
              "Assert",
              "ReadVariableOp",
              "ResourceGather",
              "AssignVariableOp",
              "AssignAddVariableOp",
              "AssignSubVariableOp",
              "Assign",
              "AssignAdd",
              "AssignSub"));

  /** How many edges the search for other paths may follow per input, which keeps it linear. */
  private static final int EDGES_PER_INPUT = 48;

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    PathSearch search = null;
    for (int node = 0; node < body.size(); node++) {
      if (!body.hasControlInputs(node)
          || !body.isNode(node)
          || body.is(node, LENIENT)
          || !body.op(node).isRegistered()
          // A barrier holds its control inputs because TensorFlow would lose them elsewhere.
          || Barrier.isAt(body, node)) {
        continue;
      }
      search = search == null ? new PathSearch(body, rewriter) : search;
      // A target that only groups other nodes is how a graph says that those are wanted.
      boolean groups = body.is(node, Ops.NO_OP) && rewriter.isProtected(node);
      search.markUpstreamOf(node);
      for (int source : body.controlInputs(node)) {
        boolean needless = search.isImplied(source) || (!groups && isIdle(rewriter, node, source));
        if (!needless || !rewriter.dropControl(node, source)) {
          search.mark(source); // so that a repeat of this edge is implied
        }
      }
    }
  }

  private static boolean isIdle(Rewriter rewriter, int node, int source) {
    Body body = rewriter.body();
    if (rewriter.matters(source)) {
      return false;
    }
    // TPU pivots and the like are NoOps that compilers find by their edges.
    boolean annotated = !body.attrs(source).hasOnlyHints();
    if (annotated || Lowering.countsControlOutputs(body, source)) {
      rewriter.decline(node, annotated ? Refusal.ANNOTATED : Refusal.CHANGES_WHAT_RUNS);
      return false;
    }
    return true;
  }

  /** Finds the nodes that a node waits for by some way other than a direct control edge. */
  private static final class PathSearch {
    private final Body body;
    private final Rewriter rewriter;
    private final int[] markedFor;
    private final int[] expandedFor;
    private final int[] soughtFor;
    private final IntList queue = new IntList();
    private int current;

    /** How many sources of the current node's control edges another path may still lead to. */
    private int sought;

    PathSearch(Body body, Rewriter rewriter) {
      this.body = body;
      this.rewriter = rewriter;
      markedFor = new int[body.size()];
      expandedFor = new int[body.size()];
      soughtFor = new int[body.size()];
    }

    void markUpstreamOf(int node) {
      current = node + 1;
      queue.clear();
      int inputs = body.inputCount(node);
      sought = 0;
      for (int slot = body.dataInputCount(node); slot < inputs; slot++) {
        int source = body.inputNode(node, slot);
        if (body.useCount(source) > 1 && soughtFor[source] != current) {
          soughtFor[source] = current;
          sought++;
        }
      }
      if (sought == 0) {
        return;
      }
      // Once TensorFlow has inlined a call, a data input only holds up the nodes that read it.
      boolean waitsForData =
          Lowering.runsWhole(body, node)
              && (body.is(node, STRICT) || !body.attrs(node).namesFunctions());
      for (int slot = waitsForData ? 0 : body.dataInputCount(node);
          slot < inputs && inputs > 1;
          slot++) {
        if (!Lowering.losesControlEdge(body, body.inputNode(node, slot), node)) {
          follow(node, slot, slot < body.dataInputCount(node));
        }
      }
      long budget = (long) EDGES_PER_INPUT * inputs;
      for (int next = 0; next < queue.size() && budget > 0 && sought > 0; next++) {
        int through = queue.get(next);
        for (int slot = 0; slot < body.inputCount(through) && budget-- > 0; slot++) {
          follow(through, slot, true);
        }
      }
    }

    private void follow(int node, int slot, boolean implies) {
      int producer = body.inputNode(node, slot);
      if (rewriter.isFed(producer)) {
        return; // a feed cuts the path
      }
      boolean whole = Lowering.runsWhole(body, producer);
      if (implies && (whole || body.inputPort(node, slot) == Body.CONTROL)) {
        mark(producer);
      }
      if (expandedFor[producer] != current && whole && body.is(producer, STRICT)) {
        expandedFor[producer] = current;
        queue.add(producer);
      }
    }

    void mark(int node) {
      sought -= soughtFor[node] == current && !isImplied(node) ? 1 : 0;
      markedFor[node] = current;
    }

    boolean isImplied(int node) {
      return markedFor[node] == current;
    }
  }
}
