package dev.graphmill.rewrite.driver;

import dev.graphmill.facts.effects.Ancestry;
import dev.graphmill.facts.effects.Effects;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.FactCache;
import dev.graphmill.limits.Deadline;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.GraphGuards;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Skips a pass on a body in which it has found nothing, until something that it saw has changed.
 */
final class QuietBodies {
  /**
   * What a pass had seen when it last found nothing to do in a body.
   *
   * @param ancestry the body's ancestry, if the pass asked for it, since callers affect it
   * @param graphEdits the edits of the whole graph, if the pass looked into other bodies
   */
  private record Seen(int version, @Nullable Ancestry ancestry, long graphEdits) {}

  private final GraphRewriter rewriter;
  private final Map<Object, Map<Body, Seen>> seen = new HashMap<>();
  private long editsBeforePass;
  private int relaxations;

  QuietBodies(GraphRewriter rewriter) {
    this.rewriter = rewriter;
  }

  void startPass() {
    editsBeforePass = rewriter.graph().editCount();
  }

  /** Runs a pass, or a phase, on each body in which it may find something. */
  void runOnChanged(Object work, Consumer<Rewriter> run) {
    if (relaxations != rewriter.relaxations()) {
      relaxations = rewriter.relaxations();
      seen.clear();
    }
    Map<Body, Seen> byBody = seen.computeIfAbsent(work, unused -> new IdentityHashMap<>());
    for (Body body : rewriter.graph().bodies()) {
      if (body.isRewritable() && !stillHolds(body, byBody.get(body))) {
        runAndRemember(body, run, byBody);
      }
    }
  }

  private void runAndRemember(Body body, Consumer<Rewriter> run, Map<Body, Seen> byBody) {

    Deadline.check();
    FactCache facts = rewriter.graph().facts();
    int before = body.version();
    facts.resetAsked();
    run.accept(rewriter.of(body));
    if (body.version() == before && facts.isOn()) {
      // Shapes that came through a call may improve when only the callee changes.
      boolean lookedFurther =
          facts.wasAsked(GraphGuards.EXPOSURES)
              || (facts.wasAsked(GraphGuards.SHAPES) && rewriter.inference().followedCalls());
      Ancestry ancestry = facts.wasAsked(Effects.KEY) ? rewriter.effects().of(body) : null;
      byBody.put(body, new Seen(before, ancestry, lookedFurther ? editsBeforePass : Body.NONE));
    }
  }

  private boolean stillHolds(Body body, @Nullable Seen then) {
    return then != null
        && then.version() == body.version()
        && (then.graphEdits() == Body.NONE || then.graphEdits() == rewriter.graph().editCount())
        && (then.ancestry() == null || then.ancestry().equals(rewriter.effects().of(body)));
  }
}
