package dev.graphmill.passes.cleanup;

import static dev.graphmill.rewrite.NodePattern.constant;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.rewrite.Capture;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.List;

/**
 * Freezing leaves {@code w/read = Identity(w)} colocated with a {@code w} that is now a Const. The
 * attribute ties the read to nothing but its own input, and keeps both from being simplified.
 */
public final class ReleaseFrozenReads extends PatternPass {
  private static final Capture VALUE = new Capture();

  public ReleaseFrozenReads() {
    super(
        new PassInfo(
            "release-frozen-reads",
            "Drops the colocation of an Identity or Switch with the constant that it reads."),
        op("Identity", "Switch")
            .where(
                (rewriter, read) -> !rewriter.body().attrs(read.node()).colocatedWith().isEmpty())
            .input(0, constant().as(VALUE))
            .becomes(ReleaseFrozenReads::release));
  }

  private static void release(Match match, Edit edit) {
    Body body = match.body();
    int constant = match.rewriter().constantNode(match.tensor(VALUE));
    if (!body.attrs(match.root()).colocatedWith().equals(List.of(body.name(constant)))) {
      edit.refuse("colocated-elsewhere");
    } else if (body.deviceId(constant) != body.deviceId(match.root())) {
      edit.refuse(Refusal.OTHER_DEVICE);
    } else {
      edit.removeAttr(match.root(), Attrs.COLOCATION);
    }
  }
}
