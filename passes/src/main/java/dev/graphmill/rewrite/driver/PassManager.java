package dev.graphmill.rewrite.driver;

import dev.graphmill.graph.Verifier;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.limits.Deadline;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassStats;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Runs stages of passes over one graph, keeps their statistics and verifies the result. */
public final class PassManager {
  /** Real graphs settle within ten rounds; the cap only stops two passes that undo each other. */
  static final int MAX_ROUNDS = 50;

  /**
   * What the passes did.
   *
   * @param result the graph that was given, or a fresh reading of it if the passes had to run again
   * @param stats in order of first run
   * @param settled whether every repeating stage came to rest
   */
  public record Report(ModelGraph result, List<PassStats> stats, boolean settled) {}

  private final List<Stage> stages;
  private final List<List<Phase>> phasesByStage;
  private final List<Pass> passes;

  public PassManager(List<Stage> stages) {
    this.stages = List.copyOf(stages);
    this.phasesByStage = stages.stream().map(Phase::of).toList();
    this.passes = stages.stream().flatMap(stage -> stage.passes().stream()).distinct().toList();
  }

  public List<Pass> passes() {
    return passes;
  }

  /**
   * Rewrites a graph that has been verified. If this throws, the graph is half edited: drop it.
   *
   * <p>One fault is rare, and hard to tell before the last edit is made: shapes that TensorFlow can
   * now see not to fit. If the result has those, the passes run again without sharpening any shape.
   *
   * @param replay gives the same graph afresh
   * @throws GraphException with {@code PASS_FAILED} if a pass throws or breaks the graph
   */
  public Report run(GraphRewriter rewriter, Supplier<GraphRewriter> replay) {
    GraphRewriter last = rewriter;
    Report report = runAndVerify(last, replay);
    if (last.graph().isEdited() && last.sharperShapes().mayBreakImport(last)) {
      Supplier<GraphRewriter> cautious =
          () -> {
            GraphRewriter fresh = replay.get();
            fresh.sharperShapes().forbid();
            return fresh;
          };
      last = cautious.get();
      report = runAndVerify(last, cautious);
      report.stats().forEach(PassStats::addReplay);
    }
    last.renameAltered();
    if (last.graph().isEdited() && passes().stream().anyMatch(Pass::mayCompleteFusions)) {
      Barriers.insert(last, replay);
      FetchedNormOutputs.keep(last.of(last.graph().top()));
      InlinedNames.avoid(last);
    }
    return report;
  }

  /** Verifying after every pass is slow, so that is only done on a replay, to name the culprit. */
  private Report runAndVerify(GraphRewriter rewriter, Supplier<GraphRewriter> replay) {
    try {
      Report report = run(rewriter, false);
      if (rewriter.graph().isEdited()) {
        verify(rewriter);
      }
      return report;
    } catch (GraphException e) {
      if (isOutsideFault(e)) {
        throw e;
      }
      run(replay.get(), true);
      throw e;
    }
  }

  private static void verify(GraphRewriter rewriter) {
    Verifier.verify(rewriter.graph());
    rewriter.protectedTypes().check();
  }

  private Report run(GraphRewriter rewriter, boolean verifyEach) {
    Map<String, PassStats> stats = new LinkedHashMap<>();
    boolean settled = true;
    rewriter.guardGuessedNames();
    QuietBodies quiet = new QuietBodies(rewriter);
    for (int index = 0; index < stages.size(); index++) {
      boolean repeats = stages.get(index).repeats();
      List<Phase> phases = phasesByStage.get(index);
      int steps = phases.size() * (repeats ? MAX_ROUNDS : 1);
      int quietInARow = 0; // once every phase has seen the graph as it is, the stage has settled
      for (int step = 0; step < steps && quietInARow < phases.size(); step++) {
        Phase phase = phases.get(step % phases.size());
        quietInARow = run(phase, rewriter, quiet, stats, verifyEach) ? 0 : quietInARow + 1;
      }
      settled &= quietInARow == phases.size() || !repeats;
    }
    return new Report(rewriter.model(), List.copyOf(stats.values()), settled);
  }

  /** Returns whether the phase has changed the graph. */
  private static boolean run(
      Phase phase,
      GraphRewriter rewriter,
      QuietBodies quiet,
      Map<String, PassStats> statsByPass,
      boolean verify) {
    Deadline.check();
    long edits = rewriter.graph().editCount();
    List<PassStats> stats = new ArrayList<>(phase.passes().size());
    for (Pass pass : phase.passes()) {
      stats.add(statsByPass.computeIfAbsent(pass.info().name(), PassStats::new));
    }
    try {
      phase.run(rewriter, quiet, stats);
    } catch (UncheckedIOException e) {
      throw e;
    } catch (RuntimeException | StackOverflowError e) {
      throw failure(rewriter.stats().pass(), e);
    }
    try {
      if (verify) {
        verify(rewriter);
      }
    } catch (GraphException e) {
      throw failure(String.join(" or ", stats.stream().map(PassStats::pass).toList()), e);
    }
    return rewriter.graph().editCount() != edits;
  }

  private static GraphException failure(String pass, Throwable cause) {
    String failed = "The pass " + pass + " failed: ";
    if (cause instanceof GraphException known) {
      ErrorCode code = isOutsideFault(known) ? known.code() : ErrorCode.PASS_FAILED;
      return new GraphException(code, failed + known.detail(), known);
    }
    return new GraphException(ErrorCode.PASS_FAILED, failed + cause, cause);
  }

  /** Whether the fault lies with the input or a limit, not with the code of a pass. */
  private static boolean isOutsideFault(GraphException fault) {
    return switch (fault.code()) {
      case PASS_FAILED, DUPLICATE_NAME, DANGLING_INPUT, CYCLE -> false;
      default -> true;
    };
  }
}
