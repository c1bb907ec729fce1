package dev.graphmill.verify;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.GraphDef;

/** Records the original graph's answers, and puts the same questions to the rewritten one. */
final class Trial {
  /** Fresh sessions in which the original must repeat itself before a rewrite is blamed. */
  private static final int REPEATS = 2;

  private final VerifyRequest request;
  private final List<Recording> recordings = new ArrayList<>();
  private final List<String> skipped = new ArrayList<>();

  private Trial(VerifyRequest request) {
    this.request = request;
  }

  static Verdict judge(VerifyRequest request, Runnable originalRan) {
    return new Trial(request).judge(originalRan);
  }

  private Verdict judge(Runnable originalRan) {
    Program before;
    try {
      before = Program.of(request, request.before());
      HostEffectGuard.check(before);
      record(before);
    } catch (CannotRun e) {
      return Verdict.notRun("the original graph was not run: " + e.getMessage());
    }
    if (recordings.isEmpty()) {
      return Verdict.notRun(
          skipped.isEmpty()
              ? "the graph has no outputs"
              : "the original fails on " + skipped.get(0));
    }
    originalRan.run();
    String difference;
    try {
      Program after = Program.of(request, request.after());
      HostEffectGuard.check(after);
      difference =
          after.calls().equals(before.calls())
              ? replay(after, Seeds.fixed(after.graph()))
              : "the signatures changed";
    } catch (CannotRun e) {
      return Verdict.different("the rewritten graph fails: " + e.getMessage());
    }
    if (difference == null) {
      String left = skipped.isEmpty() ? null : "left out: " + String.join("; ", skipped);
      return new Verdict(Verdict.Outcome.EQUAL, left);
    }
    return repeatsItself(before)
        ? Verdict.different(difference)
        : Verdict.notRun("the original does not repeat its own answers (" + difference + ")");
  }

  private void record(Program program) throws CannotRun {
    Reach reach = new Reach(program.graph());
    try (NativeSession session = Recording.load(program, Seeds.fixed(program.graph()))) {
      for (Program.Call call : program.calls()) {
        try {
          recordings.add(Recording.of(session, reach, call));
        } catch (CannotRun e) {
          skipped.add(call.name() + ": " + e.getMessage());
        }
      }
    }
  }

  private @Nullable String replay(Program program, GraphDef graph) throws CannotRun {
    Reach reach = new Reach(graph);
    try (NativeSession session = Recording.load(program, graph)) {
      for (Recording recording : recordings) {
        String difference = recording.replay(session, reach, request.tolerance());
        if (difference != null) {
          return difference;
        }
      }
      return null;
    }
  }

  /**
   * Random ops, clocks, races and the state that failed guesses left behind all make a difference
   * meaningless. Seeds are left off here: a function that is inlined twice draws other numbers from
   * the same seed.
   */
  private boolean repeatsItself(Program original) {
    try {
      for (int repeat = 0; repeat < REPEATS; repeat++) {
        if (replay(original, original.graph()) != null) {
          return false;
        }
      }
      return true;
    } catch (CannotRun e) {
      return false;
    }
  }
}
