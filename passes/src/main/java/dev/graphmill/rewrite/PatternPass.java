package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.OpSet;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * A pass that is a list of rules. Nodes are visited producers first, and at each the rules are
 * tried in order until none applies. So a rule must not match what it has built.
 */
public abstract class PatternPass implements BodyPass {
  private final PassInfo info;
  private final List<RewriteRule> rules;
  private final OpSet roots;

  protected PatternPass(PassInfo info, RewriteRule... rules) {
    this.info = info;
    this.rules = List.of(rules);
    this.roots =
        OpSet.of().union(this.rules.stream().map(RewriteRule::roots).toArray(OpSet[]::new));
  }

  @Override
  public final PassInfo info() {
    return info;
  }

  /** The ops that a pattern may start at. */
  public final OpSet ops() {
    return roots;
  }

  /** With {@link #ops}, this is all that a subclass needs to be a {@link NodePass}. */
  public final IntConsumer start(Rewriter rewriter) {
    return node -> {
      while (rewriter.body().is(node, roots) && applyOne(rewriter, node)) {
        Deadline.check();
      }
    };
  }

  @Override
  public final void run(Body body, Rewriter rewriter) {
    rewriter.visitInOrder(roots, start(rewriter));
  }

  private boolean applyOne(Rewriter rewriter, int node) {
    for (RewriteRule rule : rules) {
      if (rule.apply(rewriter, node)) {
        return true;
      }
    }
    return false;
  }
}
