package dev.graphmill.passes.inference;

import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.FactKey;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.safety.Annotations;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.List;

/** {@code StopGradient(x)} and {@code CheckNumerics(x)} become x; assertions and prints go. */
public final class RemoveTrainingNodes extends PatternPass {
  /** These keep a node in place for the sake of a gradient, or of tracing it again. */
  private static final List<String> TRAINING_ATTRS =
      List.of(Annotations.GRADIENT, "_has_manual_control_dependencies");

  private static final FactKey<Boolean> SEEDED = FactKey.forOnePass();

  public RemoveTrainingNodes() {
    super(
        new PassInfo(
                "remove-training-nodes", "Removes nodes that only serve gradients or debugging.")
            .mayChange(
                "Gradients. Also, nothing is printed, asserted or checked for NaN any more."),
        op(Ops.TRAINING_IDENTITY).becomes(RemoveTrainingNodes::forward),
        op("Assert", "PrintV2").becomes(RemoveTrainingNodes::silence),
        op(Ops.ANY_IDENTITY.union(Ops.PARTITIONED_CALL))
            .where(
                (rewriter, tensor) ->
                    rewriter.body().attrs(tensor.node()).hasAnnotationsBesidesColocation())
            .becomes(RemoveTrainingNodes::dropTrainingAttrs));
  }

  private static void forward(Match match, Edit edit) {
    if (decidesRandomStreams(match)) {
      edit.refuse("seeded-random-op");
    } else {
      edit.forward(match.root(), match.body().input(match.root(), 0));
    }
  }

  /**
   * TensorFlow does not inline a function with a side effect that no result waits for. Without that
   * node it would, and each call of a seeded op would then draw the same numbers.
   */
  private static boolean decidesRandomStreams(Match match) {
    Body body = match.body();
    if (body.function() == null || body.is(match.root(), Ops.PURE)) {
      return false;
    }
    return body.graph().facts().get(SEEDED, body, stale -> Functions.hasSeededOp(body));
  }

  private static void silence(Match match, Edit edit) {
    Body body = match.body();
    if (match.rewriter().graph().protection().isProtected(body, match.root())) {
      edit.refuse(Refusal.PROTECTED);
    } else if (body.attrs(match.root()).string("output_stream").startsWith("file://")) {
      edit.refuse("writes-a-file");
    } else if (decidesRandomStreams(match)) {
      edit.refuse("seeded-random-op");
    } else {
      edit.redefine(match.root(), NodeSpec.of("NoOp"));
    }
  }

  private static void dropTrainingAttrs(Match match, Edit edit) {
    Attrs attrs = match.body().attrs(match.root());
    TRAINING_ATTRS.stream().filter(attrs::has).forEach(attr -> edit.removeAttr(match.root(), attr));
  }
}
