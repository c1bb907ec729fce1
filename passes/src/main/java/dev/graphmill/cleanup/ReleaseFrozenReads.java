package dev.graphmill.cleanup;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import java.util.List;

/**
 * Freezing leaves {@code w/read = Identity(w)} colocated with a {@code w} that is now a Const. The
 * attribute ties the read to nothing but its own input, and keeps both from being simplified.
 */
public final class ReleaseFrozenReads implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "release-frozen-reads",
          "Drops the colocation of an Identity or Switch with the constant that it reads.");

  private static final OpSet READS = OpSet.of("Identity", "Switch");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(READS)) {
      int constant = rewriter.constantNode(body.input(node, 0));
      if (constant != Body.NONE
          && body.deviceId(constant) == body.deviceId(node)
          && !rewriter.isFed(node)) {
        List<String> group = body.attrs(node).colocatedWith();
        if (group.size() == 1 && body.find(group.get(0)) == constant) {
          rewriter.removeAttr(node, Attrs.COLOCATION);
        }
      }
    }
  }
}
