package dev.graphmill.passes.freeze;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.weights.RestoredVariables;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Liveness;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Option;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.tensorflow.proto.CollectionDef;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SignatureDef;

/**
 * Turns the variables that a model's signatures only read into constants, with the values in its
 * checkpoint. The saver and the object graph go too, and TensorFlow loads the model by its
 * signatures.
 */
public final class FreezeVariables implements Pass {
  public static final Option<Boolean> IN_PART =
      Option.flag(
          "freeze-variables.in-part",
          false,
          "Freeze what can be, even if the checkpoint must stay. Those weights are then stored twice.");

  public static final Option<Long> MAX_BYTES =
      Option.number(
          "freeze-variables.max-bytes",
          Limits.FILE_BYTES,
          "If a graph with its weights would be larger, the largest weights stay variables, and up to an eighth as many bytes are frozen.");

  private static final PassInfo INFO =
      new PassInfo(
              "freeze-variables",
              "Turns the variables of a SavedModel or a `.meta` file into constants, if its signatures only read them.")
          .mayChange(
              "The model can no longer be trained or given other weights. Only the signatures remain: no saver, object graph or training collection.")
          .options(IN_PART, MAX_BYTES);

  /** TensorFlow copies constants many times as it loads them. Past this, that takes seconds. */
  private static final long SLOW_TO_LOAD_BYTES = 100_000_000;

  private static final List<String> TRAINING_COLLECTIONS =
      List.of(
          "variables",
          "trainable_variables",
          "model_variables",
          "moving_average_variables",
          "global_step",
          "savers",
          "saveable_objects",
          "train_op",
          "update_ops",
          "losses",
          "regularization_losses",
          "summaries",
          "cond_context",
          "while_context",
          "queue_runners",
          "init_op",
          "ready_op",
          "ready_for_local_init_op",
          "summary_op");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    Body top = graph.top();
    MetaGraph meta = rewriter.meta();
    int restoreOp =
        meta == null
            ? Body.NONE
            : Protection.nodeOf(top, meta.withoutGraph().getSaverDef().getRestoreOpName());
    if (meta == null || restoreOp == Body.NONE) {
      int[] variables = top.nodesWithOp(Ops.VARIABLE);
      Arrays.stream(variables).forEach(node -> rewriter.of(top).decline(node, "no-saver"));
      warnIfAny(rewriter, variables, "the graph names no checkpoint to take their values from");
      return;
    }
    Liveness serving = servingNodes(top, meta, rewriter.protection());
    int[] variables =
        Arrays.stream(top.nodesWithOp(Ops.VARIABLE)).filter(serving::isKept).toArray();
    Checkpoint checkpoint = variables.length == 0 ? null : rewriter.checkpoint();
    if (checkpoint == null) {
      Arrays.stream(variables).forEach(node -> rewriter.of(top).decline(node, "not-in-checkpoint"));
      warnIfAny(rewriter, variables, "no checkpoint lies beside the graph");
      return;
    }
    RestoredVariables restored = new RestoredVariables(top, restoreOp);
    FreezeChoice choice =
        FreezeChoice.of(
            rewriter.of(top),
            variables,
            serving,
            restored,
            checkpoint,
            rewriter.options().get(MAX_BYTES));
    Map<Integer, RestoredVariables.Source> chosen = choice.frozen();
    Set<Integer> provided = new HashSet<>(chosen.keySet());
    provided.addAll(choice.keptAsVariables().keySet());
    boolean checkpointStays =
        servesRestoredState(rewriter, serving, restored.restoring, provided)
            || (rewriter.sharesCheckpoint() && !choice.keptAsVariables().isEmpty());
    if ((checkpointStays || rewriter.sharesCheckpoint()) && !rewriter.options().get(IN_PART)) {
      // The frozen weights would be stored twice, and Python's loader would go on using the others.
      chosen.keySet().forEach(node -> rewriter.of(top).decline(node, "checkpoint-still-needed"));
      warnIfAny(
          rewriter,
          variables,
          "the checkpoint is needed for state that changes, for weights past 2 GiB or by another graph, and freezing the rest would store it twice");
    } else if (!chosen.isEmpty()) {
      Map<Integer, Value> values = new TreeMap<>();
      chosen.forEach((node, source) -> values.put(node, read(top, node, checkpoint, source)));
      if (!checkpointStays) {
        replaceSaver(rewriter, meta, choice.keptAsVariables());
      }
      substitute(rewriter.of(top), serving, values);
      if (choice.frozenBytes() > SLOW_TO_LOAD_BYTES) {
        rewriter.warn(
            "freeze-variables froze over 100 MB, so the model may start more slowly and need much more memory; freeze-variables.max-bytes keeps large weights as variables");
      }
    } else if (choice.anyTooLarge()) {
      warnIfAny(rewriter, variables, "their weights are too large for a graph");
    }
  }

  private static void replaceSaver(
      GraphRewriter rewriter, MetaGraph meta, SortedMap<Integer, String> keptAsVariables) {
    MetaGraphDef.Builder frozen = withoutTraining(meta.withoutGraph()).toBuilder();
    if (!keptAsVariables.isEmpty()) {
      frozen.setSaverDef(PartialSaver.add(rewriter.of(rewriter.graph().top()), keptAsVariables));
      rewriter.warn(
          "freeze-variables kept the largest weights as variables: the graph would be too large with them");
    }
    rewriter.replaceMeta(frozen.build());
  }

  /** A variable's value, as the node that will hold it. */
  private record Value(NodeSpec constant, DataType type, boolean tellsOfShapes) {}

  private static Value read(
      Body top, int variable, Checkpoint checkpoint, RestoredVariables.Source source) {
    DataType type = top.attrs(variable).type("dtype");
    long[] shape = checkpoint.shapeOf(source.key(), source.slice());
    NodeSpec constant =
        NodeSpec.constant(
            type,
            shape,
            (bytes, offset) -> checkpoint.read(source.key(), source.slice(), bytes, offset));
    return new Value(constant, type, FreezeChoice.tellsOfShapes(top, variable, shape));
  }

  private static void warnIfAny(GraphRewriter rewriter, int[] variables, String why) {
    if (variables.length > 0) {
      rewriter.warn("freeze-variables left the variables as they are: " + why);
    }
  }

  /** Whether the signatures use anything that the saver restores and that is not frozen. */
  private static boolean servesRestoredState(
      GraphRewriter rewriter, Liveness serving, Liveness restoring, Set<Integer> frozen) {
    Body top = rewriter.graph().top();
    int[] served =
        Arrays.stream(serving.inOrderFound()).filter(node -> !frozen.contains(node)).toArray();
    return Arrays.stream(served).anyMatch(node -> restoring.isKept(node) && !top.is(node, Ops.PURE))
        || !Collections.disjoint(
            resourceNames(rewriter, served), resourceNames(rewriter, restoring.inOrderFound()));
  }

  /**
   * The variables and tables that these top-level nodes, or the functions they run, take by name.
   */
  private static Set<String> resourceNames(GraphRewriter rewriter, int[] nodes) {
    Body top = rewriter.graph().top();
    Set<String> names = new HashSet<>();
    List<GraphFunction> called = new ArrayList<>();
    for (int node : nodes) {
      addResourceName(top, node, names);
      Stream.concat(Stream.of(top.opName(node)), top.attrs(node).functionNames().stream())
          .map(rewriter.graph()::function)
          .filter(Objects::nonNull)
          .forEach(called::add);
    }
    for (GraphFunction function : rewriter.calls().reachableFrom(called)) {
      Arrays.stream(function.body().nodes())
          .forEach(node -> addResourceName(function.body(), node, names));
    }
    return names;
  }

  private static void addResourceName(Body body, int node, Set<String> names) {
    if (body.is(node, Ops.VARIABLE)
        || body.attrs(node).bool("use_node_name_sharing")
        || !body.attrs(node).string("shared_name").isEmpty()) {
      names.add(FreezeChoice.resourceName(body, node));
    }
  }

  private static Liveness servingNodes(Body top, MetaGraph meta, Protection protection) {
    List<String> roots = new ArrayList<>(meta.initializers());
    for (SignatureDef signature : meta.signatures().values()) {
      signature
          .getOutputsMap()
          .values()
          .forEach(output -> roots.addAll(MetaGraph.tensorNames(output)));
    }
    roots.addAll(
        meta.withoutGraph()
            .getCollectionDefOrDefault("saved_model_train_op", CollectionDef.getDefaultInstance())
            .getNodeList()
            .getValueList());
    Liveness serving = new Liveness(top);
    roots.stream()
        .mapToInt(name -> Protection.nodeOf(top, name))
        .filter(node -> node != Body.NONE)
        .forEach(serving::keep);
    serving.keepAll(protection.outputs());
    return serving;
  }

  /** The variable itself stays, for its saver and its trainers, until nothing protects them. */
  private static void substitute(Rewriter rewriter, Liveness serving, Map<Integer, Value> values) {
    Body top = rewriter.body();
    int[] servingNodes = serving.inOrderFound();
    Map<Integer, Output> constants = new HashMap<>();
    Map<Output, DataType> types = new HashMap<>();
    values.forEach(
        (variable, value) -> {
          Output constant =
              rewriter.add(
                  variable, "frozen", value.constant().controls(top.controlInputs(variable)));
          constants.put(variable, constant);
          types.put(constant, value.type());
          if (value.tellsOfShapes()) {
            rewriter.graph().noteSharperShapes(top, variable);
          }
        });
    for (int node : servingNodes) {
      for (int slot = 0; slot < top.dataInputCount(node); slot++) {
        Output constant = constants.get(top.inputNode(node, slot));
        if (constant != null) {
          rewriter.setInput(node, slot, constant);
        }
      }
      List<String> group = top.attrs(node).colocatedWith();
      if (!group.isEmpty() && group.stream().allMatch(name -> values.containsKey(top.find(name)))) {
        rewriter.removeAttr(node, Attrs.COLOCATION);
      }
    }
    new ValueSubstitution(rewriter.graph()).run(top, types);
  }

  private static MetaGraphDef withoutTraining(MetaGraphDef meta) {
    MetaGraphDef.Builder frozen = meta.toBuilder().clearSaverDef().clearObjectGraphDef();
    TRAINING_COLLECTIONS.forEach(frozen::removeCollectionDef);
    frozen.getMetaInfoDefBuilder().clearFunctionAliases();
    // Without an object graph, Python would offer the initializer as one more signature.
    SignatureDef init = meta.getSignatureDefMap().get(MetaGraph.INIT_SIGNATURE);
    if (init != null
        && meta.hasObjectGraphDef()
        && init.containsOutputs(MetaGraph.INIT_SIGNATURE)) {
      CollectionDef.Builder mainOp = CollectionDef.newBuilder();
      mainOp
          .getNodeListBuilder()
          .addValue(init.getOutputsOrThrow(MetaGraph.INIT_SIGNATURE).getName());
      frozen
          .removeSignatureDef(MetaGraph.INIT_SIGNATURE)
          .putCollectionDef(MetaGraph.MAIN_OP, mainOp.build());
    }
    return frozen.build();
  }
}
