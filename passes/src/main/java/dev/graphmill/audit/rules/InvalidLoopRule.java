package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.audit.Usage;
import dev.graphmill.facts.flow.Frames;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Site;
import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.Ops;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.util.Arrays;
import java.util.Set;
import java.util.function.IntPredicate;

/** Cycles and frames that TensorFlow cannot run. */
final class InvalidLoopRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "invalid-loop",
          Severity.ERROR,
          "The graph has a cycle that is not a while loop, or a loop with inconsistent "
              + "frames. Only `info` if no output needs the loop. A recursive function is a "
              + "`warning`.",
          "Export the graph again.");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    for (Body body : audit.graph().bodies()) {
      boolean sorts =
          holds(
              audit,
              audit.isChecked(body) ? Severity.ERROR : Severity.INFO,
              body::topologicalOrder);
      if (sorts && body.hasOp(Ops.V1_CONTROL_FLOW) && !body.hasOp(Ops.MISSING)) {
        checkFrames(audit, body);
      }
    }
    Set<GraphFunction> recursive = audit.usage().calls.leadingToRecursion();
    if (!recursive.isEmpty()) {
      audit.reportGraph(
          Severity.WARNING,
          "The function " + recursive.iterator().next().name() + " leads to a recursive call");
    }
  }

  private static void checkFrames(Audit audit, Body body) {
    if (areAllSound(body)) {
      return;
    }
    Usage usage = audit.usage();
    IntPredicate runs =
        node -> usage.isNeeded(new Site(body, node)) || usage.isReachable(new Site(body, node));
    if (holds(
        audit,
        Severity.ERROR,
        () -> Frames.requireRunnable(body, runs, audit.importsEveryFunction()))) {
      holds(audit, Severity.INFO, () -> Frames.of(body).requireSingleBackEdges());
    }
  }

  /** If so, it does not matter which of the loops run. */
  private static boolean areAllSound(Body body) {
    try {
      Frames frames = Frames.of(body);
      frames.requireSingleBackEdges();
      return Arrays.stream(body.nodesWithOp(Ops.EXIT))
          .allMatch(exit -> frames.frameOf(exit) != Frames.ROOT);
    } catch (GraphException fault) {
      Deadline.check();
      return false;
    }
  }

  /** Reports the fault that the check throws, if it does. */
  private static boolean holds(Audit audit, Severity severity, Runnable check) {
    try {
      check.run();
      return true;
    } catch (GraphException fault) {
      if (fault.code() == ErrorCode.TIME_LIMIT) {
        throw fault;
      }
      audit.reportGraph(severity, fault.detail());
      return false;
    }
  }
}
