package dev.graphmill.passes.freeze;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.state.CheckpointObjects;
import dev.graphmill.facts.weights.Decoders;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.checkpoint.CheckpointWriter;
import dev.graphmill.io.checkpoint.StoredTensor;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PassStats;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SaverDef;

/**
 * The last step after {@link FreezeVariables}. In a small model, the weights stay constants. In a
 * large one, each weight of over 8 kB becomes a variable in a new checkpoint, which TensorFlow
 * loads without a copy. The state that was not frozen goes into the same checkpoint.
 */
public final class PlaceWeights implements Pass {
  // Keys of its notes.
  public static final String FROZEN_BYTES = "frozen_bytes";
  public static final String CHECKPOINT_BYTES = "checkpoint_bytes";

  private static final PassInfo INFO =
      new PassInfo(
              "place-weights",
              "Stores each frozen weight in the graph or in a new checkpoint. It ends every pipeline that has `freeze-variables`.")
          .mayChange("A large model has variables again, under new names.");

  /** The passes that turn a variable's reads into a constant, and back. */
  private static final Set<String> MOVE_WEIGHTS =
      Set.of(
          "freeze-variables", "fold-identity", "prune-dead-nodes", "prune-functions", INFO.name());

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    Frozen frozen = rewriter.leftEarlier(Frozen.class);
    if (frozen == null) {
      return;
    }
    rewriter.forget(Frozen.class);
    graph.externalValues().close();
    NewSaver saver = new NewSaver(rewriter.of(graph.top()), frozen.remains());
    if (frozen.isLarge()) {
      moveToCheckpoint(rewriter, frozen, saver);
    }
    note(rewriter, frozen, saver);

    MetaGraph meta = requireNonNull(rewriter.meta());
    MetaGraphDef.Builder result = Remains.released(meta);
    Map<String, StoredTensor> tensors = new LinkedHashMap<>(saver.tensors());
    KeptObjects kept = frozen.remains().objects();
    if (kept != null) {
      NewObjects objects = new NewObjects(rewriter, kept, saver.variables());
      result.setObjectGraphDef(objects.graph());
      tensors.put(CheckpointObjects.KEY, objects.checkpointEntry());
      sayWhatIsLost(rewriter, kept.functions());
    }
    SaverDef saverDef = saver.finish();
    if (saverDef != null) {
      result.setSaverDef(saverDef);
    }
    if (!tensors.isEmpty()) {
      meta.replaceCheckpoint(CheckpointWriter.layOut(frozen.remains().prefix(), tensors));
    }
    rewriter.replaceMeta(result.build());
  }

  /**
   * Whether the passes did no more than take the weights out of the checkpoint and put them all
   * back, as they do with their own result.
   */
  public static boolean onlyPutBack(List<PassStats> stats) {
    Map<String, String> notes = new HashMap<>();
    stats.forEach(pass -> pass.notes().forEach(note -> notes.put(note.key(), note.value())));
    return notes.containsKey(FROZEN_BYTES)
        && notes.get(FROZEN_BYTES).equals(notes.get(CHECKPOINT_BYTES))
        && stats.stream()
            .allMatch(pass -> pass.changes() == 0 || MOVE_WEIGHTS.contains(pass.pass()));
  }

  private static void moveToCheckpoint(GraphRewriter rewriter, Frozen frozen, NewSaver saver) {
    Graph graph = rewriter.graph();
    WeightSites finder = new WeightSites();
    finder.keepAsConstants(
        Filters.worthKeeping(rewriter, finder, frozen.nodesBefore() - graph.nodeCount()));
    if (rewriter.mayUse("VarHandleOp") && WeightReads.connect(rewriter, finder, saver::handleOf)) {

      rewriter.removeFunctions(superseded(rewriter));
    }
    for (Body body : graph.bodies()) {
      for (int node : body.nodesWithOp(Ops.CONST)) {
        StoredTensor stored = finder.storedAt(body, node);
        if (stored != null) {
          rewriter.of(body).unreviewed().redefine(node, LargeWeight.constantOf(stored));
        }
      }
      if (body.isRewritable()) {
        Filters.keepUnfused(rewriter.of(body));
      }
    }
  }

  /**
   * The functions that nothing calls, now that their callers have copies. The saver will call the
   * decoders.
   */
  private static List<GraphFunction> superseded(GraphRewriter rewriter) {
    Graph graph = rewriter.graph();
    CallGraph calls = rewriter.calls();
    List<GraphFunction> roots = new ArrayList<>(calls.callees(graph.top()));
    graph.functions().stream()
        .filter(
            function ->
                !rewriter.isPrivate(function, calls) || function.name().startsWith(Decoders.PREFIX))
        .forEach(roots::add);
    List<GraphFunction> unused = new ArrayList<>(graph.functions());
    unused.removeAll(calls.reachableFrom(roots));
    return unused;
  }

  private static void note(GraphRewriter rewriter, Frozen frozen, NewSaver saver) {
    long placed =
        saver.variables().stream()
            .mapToLong(variable -> variable.weight().stored().byteSize())
            .sum();
    rewriter.note("weights", saver.variables().isEmpty() ? "constants" : "checkpoint");
    rewriter.note(FROZEN_BYTES, String.valueOf(frozen.weightBytes()));
    rewriter.note(CHECKPOINT_BYTES, String.valueOf(placed));
    long largestRead = rewriter.options().get(FreezeVariables.MAX_READ_BYTES);
    if (saver.variables().stream()
        .anyMatch(variable -> variable.weight().stored().byteSize() > largestRead)) {
      rewriter.warn(
          "a weight past freeze-variables.max-read-bytes was neither folded nor compressed");
    }
  }

  private static void sayWhatIsLost(GraphRewriter rewriter, ServedFunctions functions) {
    if (functions.wasKeras()) {
      rewriter.warn(
          "Keras cannot rebuild the layers of the rewritten model, so keep the original for load_model and for training");
    }
    if (!functions.dropped().isEmpty()) {
      rewriter.warn(
          "the rewritten model lacks the Python functions that no signature serves: "
              + String.join(", ", functions.dropped()));
    }
  }
}
