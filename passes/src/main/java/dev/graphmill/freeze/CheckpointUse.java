package dev.graphmill.freeze;

import dev.graphmill.format.MetaGraph;
import dev.graphmill.format.ModelFile;
import dev.graphmill.format.ModelGraph;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Liveness;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.protect.Endpoints;
import dev.graphmill.protect.Protection;
import dev.graphmill.wire.WireException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.MetaGraphDef;

/** Whether a SavedModel can still use the checkpoint beside it. In doubt, it can. */
public final class CheckpointUse {
  /** For what these collections list, TensorFlow's loader makes a saver if there is none. */
  private static final List<String> SAVED_COLLECTIONS = List.of("variables", "saveable_objects");

  private static final OpSet RESTORES =
      OpSet.of("Restore", "RestoreSlice", "RestoreV2", "LoadAndRemapMatrix");

  private CheckpointUse() {}

  /** The meta graphs of a file share one checkpoint, so any of them keeps it. */
  public static boolean isPossible(ModelFile file) {
    try {
      return file.graphs().stream()
          .anyMatch(model -> loaderReads(model.meta()) || graphReads(model));
    } catch (WireException damagedMetaGraph) {
      return true;
    }
  }

  private static boolean loaderReads(@Nullable MetaGraph meta) {
    if (meta == null) {
      return true;
    }
    MetaGraphDef def = meta.withoutGraph();
    return def.hasSaverDef()
        || def.hasObjectGraphDef()
        || SAVED_COLLECTIONS.stream().anyMatch(def::containsCollectionDef)
        // An asset's path may lead into the checkpoint's folder.
        || meta.assets().stream().anyMatch(asset -> asset.getFilename().contains(".."));
  }

  /** A dropped saver's nodes stay until a pass prunes them, so only what can be run counts. */
  private static boolean graphReads(ModelGraph model) {
    Graph graph = model.graph();
    Body top = graph.top();
    Protection protection = new Protection(model, Endpoints.NONE, List.of());
    Liveness needed = new Liveness(top);
    Arrays.stream(top.nodes())
        .filter(node -> protection.isProtected(top, node))
        .forEach(needed::keep);
    if (Arrays.stream(top.nodesWithOp(RESTORES)).anyMatch(needed::isKept)) {
      return true;
    }
    CallGraph calls = CallGraph.of(graph);
    Predicate<Site> runs = site -> site.body().function() == null && needed.isKept(site.node());
    List<GraphFunction> called =
        graph.functions().stream()
            .filter(
                function ->
                    protection.isProtected(function)
                        || calls.sites(function).stream().anyMatch(runs))
            .toList();
    return calls.reachableFrom(called).stream()
        .anyMatch(function -> function.body().hasOp(RESTORES));
  }
}
