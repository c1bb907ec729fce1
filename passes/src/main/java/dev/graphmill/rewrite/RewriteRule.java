package dev.graphmill.rewrite;

import dev.graphmill.ops.OpSet;
import java.util.function.BiConsumer;

/** A pattern and what it becomes. {@link NodePattern#becomes} makes one. */
public final class RewriteRule {
  private final OpSet roots;
  private final NodePattern pattern;
  private final BiConsumer<Match, Edit> build;

  RewriteRule(OpSet roots, NodePattern pattern, BiConsumer<Match, Edit> build) {
    this.roots = roots;
    this.pattern = pattern;
    this.build = build;
  }

  OpSet roots() {
    return roots;
  }

  /** Commits the first match at this node whose edit is not refused. */
  boolean apply(Rewriter rewriter, int node) {
    return rewriter.body().is(node, roots)
        && pattern.mayMatch(rewriter.body(), node)
        && pattern.offerRoot(
            rewriter,
            node,
            match -> {
              Edit edit = rewriter.edit(node);
              build.accept(match, edit);
              return edit.commit();
            });
  }
}
