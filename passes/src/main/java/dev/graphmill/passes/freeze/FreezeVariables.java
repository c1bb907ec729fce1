package dev.graphmill.passes.freeze;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.Shape;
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
import dev.graphmill.ops.Types;
import dev.graphmill.options.Option;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Refusal;
import dev.graphmill.rewrite.Rewriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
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
    Choice choice = choose(rewriter.of(top), variables, serving, restored, checkpoint);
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
      if (chosen.values().stream().mapToLong(source -> bytesOf(source, checkpoint)).sum()
          > SLOW_TO_LOAD_BYTES) {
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

  /**
   * What becomes of the variables that are only read.
   *
   * @param keptAsVariables the keys of those that do not fit, and that a saver of their own can
   *     restore
   */
  private record Choice(
      Map<Integer, RestoredVariables.Source> frozen,
      SortedMap<Integer, String> keptAsVariables,
      boolean anyTooLarge) {}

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
    return new Value(constant, type, tellsOfShapes(top, variable, shape));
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
      names.add(resourceName(body, node));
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

  /** Reads no value yet. The smallest come first, so that the largest are left if not all fit. */
  private static Choice choose(
      Rewriter rewriter,
      int[] variables,
      Liveness serving,
      RestoredVariables restored,
      Checkpoint checkpoint) {
    Body top = rewriter.body();
    Map<String, Long> owners =
        top.graph().bodies().stream()
            .flatMap(
                body ->
                    Arrays.stream(body.nodesWithOp(Ops.VARIABLE))
                        .mapToObj(node -> resourceName(body, node)))
            .collect(Collectors.groupingBy(name -> name, Collectors.counting()));
    Set<Integer> endpoints = signatureNodes(top, requireNonNull(rewriter.graph().meta()));
    Arrays.stream(rewriter.graph().protection().outputs()).forEach(endpoints::add);
    Readers readers = new Readers();
    Map<Integer, RestoredVariables.Source> sources = new TreeMap<>();
    Map<Integer, Long> sizes = new HashMap<>();
    for (int node : variables) {
      RestoredVariables.Source source =
          restored.keyOfVariable.getOrDefault(node, RestoredVariables.NO_SINGLE_KEY);
      sources.put(node, source);
      sizes.put(node, bytesOf(source, checkpoint));
    }
    List<Integer> candidates = new ArrayList<>();
    for (int node : sources.keySet().stream().sorted(Comparator.comparing(sizes::get)).toList()) {
      RestoredVariables.Source source = requireNonNull(sources.get(node));
      long bytes = requireNonNull(sizes.get(node));
      DataType type = top.attrs(node).type("dtype");
      if (bytes < 0) {
        rewriter.decline(node, "not-in-checkpoint");
      } else if (owners.getOrDefault(resourceName(top, node), 0L) > 1) {
        rewriter.decline(node, "shared");
      } else if (endpoints.contains(node) || !isOnlyRead(top, node, serving, readers)) {
        rewriter.decline(node, "not-only-read");
      } else if (requireNonNull(checkpoint.entries().get(source.key())).getDtype() != type) {
        rewriter.decline(node, "other-type-in-checkpoint");
      } else if (bytes < Limits.FILE_BYTES
          && !rewriter.maySharpenShapes(node)
          && tellsOfShapes(top, node, checkpoint.shapeOf(source.key(), source.slice()))) {
        rewriter.decline(node, Refusal.SHARPER_SHAPES);
      } else {
        candidates.add(node);
      }
    }
    long limit = Math.min(Limits.FILE_BYTES, rewriter.graph().options().get(MAX_BYTES));
    long room = limit - 2L * top.graph().stored().length();
    boolean anyTooLarge = candidates.stream().mapToLong(sizes::get).sum() > room;
    if (anyTooLarge) {
      // Python's loader copies a constant some twenty times, and a variable hardly at all.
      room = Math.min(room, limit / 8);
    }
    Choice choice = new Choice(new TreeMap<>(), new TreeMap<>(), anyTooLarge);
    for (int node : candidates) {
      RestoredVariables.Source source = requireNonNull(sources.get(node));
      room -= requireNonNull(sizes.get(node));
      if (room >= 0) {
        choice.frozen().put(node, source);
      } else {
        rewriter.decline(node, "past-2-gib");
        if (top.opName(node).equals("VarHandleOp")
            && top.inputCount(node) == 0
            && isWhole(source, checkpoint)
            && checkpoint.isOfSavedModel()) {
          choice.keptAsVariables().put(node, source.key());
        }
      }
    }
    return choice;
  }

  private static long bytesOf(RestoredVariables.Source source, Checkpoint checkpoint) {
    return isWhole(source, checkpoint)
        ? requireNonNull(checkpoint.entries().get(source.key())).getSize()
        : checkpoint.bytesOf(source.key(), source.slice());
  }

  private static boolean isWhole(RestoredVariables.Source source, Checkpoint checkpoint) {
    return source.slice().isEmpty() && checkpoint.isInOnePiece(source.key());
  }

  /** Whether the constant would say more about some shape than the variable did. */
  private static boolean tellsOfShapes(Body top, int variable, long[] shape) {
    return Types.isIndex(top.attrs(variable).type("dtype"))
        || !Shape.of(top.attrs(variable).value("shape").getShape()).equals(Shape.of(shape));
  }

  private static Set<Integer> signatureNodes(Body top, MetaGraph meta) {
    return meta.signatures().values().stream()
        .flatMap(signature -> signature.getInputsMap().values().stream())
        .flatMap(input -> MetaGraph.tensorNames(input).stream())
        .map(name -> Protection.nodeOf(top, name))
        .collect(Collectors.toCollection(HashSet::new));
  }

  /** Two nodes with one such name are one variable, and either could write it. */
  private static String resourceName(Body body, int node) {
    String shared = body.attrs(node).string("shared_name");
    return shared.isEmpty() ? body.name(node) : shared;
  }

  private static boolean isOnlyRead(Body top, int variable, Liveness serving, Readers readers) {
    boolean read = false;
    for (int use = top.firstUse(variable); use != Body.NONE; use = top.nextUse(use)) {
      if (serving.isKept(top.useConsumer(use)) && top.usePort(use) != Body.CONTROL) {
        read = true;
        if (!readers.onlyReads(top, use)) {
          return false;
        }
      }
    }
    return read;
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
