package dev.graphmill.passes.fold;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.tensorflow.proto.DataType;

/**
 * With a constant predicate, {@code Merge(f(Switch(x):0), g(Switch(x):1))} becomes {@code g(x)}.
 * This only cuts the dead branch off at its Merges. It stays dead until pruning takes it, so a
 * protected node in it behaves as before.
 */
public final class FoldSwitches implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "fold-switches", "Cuts off the dead branch of a Switch with a constant predicate.");

  private static final OpSet SWITCH = OpSet.of("Switch");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    List<Output> deadPorts = new ArrayList<>();
    int[] switches = body.nodesWithOp(SWITCH);
    if (Arrays.stream(switches).allMatch(node -> rewriter.constantInput(node, 1) == null)) {
      return;
    }
    // TensorFlow's optimizer may give up at such a Switch. Once it no longer does, it inlines
    // calls,
    // and all calls of a function with a seeded op draw the same numbers.
    boolean isSeeded =
        body.graph().functions().stream().map(GraphFunction::body).anyMatch(Functions::hasSeededOp);
    BranchValues values = new BranchValues(rewriter);
    // Read before the first edit, which moves the readers of a Switch.
    List<Optional<Tensor>> predicates =
        Arrays.stream(switches)
            .mapToObj(node -> Optional.ofNullable(values.of(body.input(node, 1))))
            .toList();
    for (int index = 0; index < switches.length; index++) {
      int node = switches[index];
      Tensor predicate = predicates.get(index).orElse(null);
      if (predicate == null) {
        continue;
      }
      if (predicate.rank() > 0 || predicate.dtype() != DataType.DT_BOOL) {
        rewriter.decline(node, "unusual-selector");
      } else if (isSeeded) {
        rewriter.decline(node, "seeded-random-op");
      } else if (!rewriter.canRedefine(node)) {
        rewriter.decline(node, rewriter.isFed(node) ? Refusal.FED : Refusal.ANNOTATED);
      } else {
        int livePort = (int) predicate.getLong(0);
        deadPorts.add(new Output(node, 1 - livePort));
        forward(body, rewriter, new Output(node, livePort));
      }
    }
    if (!deadPorts.isEmpty()) {
      new DeadBranches(rewriter, deadPorts).cutOff();
    }
  }

  private static void forward(Body body, Rewriter rewriter, Output live) {
    int node = live.node();
    if (body.isUsed(node, live.port())) {
      Edit edit = rewriter.edit(node);
      edit.replaceOutput(
          live, "taken", NodeSpec.identity(body.input(node, 0), body.outputType(live)));
      edit.commit();
    }
  }
}
