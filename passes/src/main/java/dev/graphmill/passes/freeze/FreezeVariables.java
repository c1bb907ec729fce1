package dev.graphmill.passes.freeze;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.state.ModelState;
import dev.graphmill.facts.state.ModelState.Piece;
import dev.graphmill.facts.weights.RestoredVariables;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.ExternalValues;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Liveness;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.ScratchFile;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.io.checkpoint.StoredTensor;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Option;
import dev.graphmill.options.Options;
import dev.graphmill.passes.freeze.FreezeChoice.Weight;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import org.tensorflow.proto.DataType;

/**
 * Lets the passes see each variable that a model's signatures only read as a constant, with its
 * value in the checkpoint. The values of a large model are read only when a pass asks for them.
 * {@link PlaceWeights} must end the pipeline: it decides where each is stored, and gives the model
 * a saver and an object graph in place of those that go here.
 */
public final class FreezeVariables implements Pass {
  /**
   * TensorFlow takes about 11 bytes of memory and 15 to 80 ns of its start for each byte of a
   * constant, since it copies the graph so often. Up to this many in all are nearly free.
   */
  private static final long CHEAP_BYTES = 3_000_000;

  public static final Option<Boolean> IN_PART =
      Option.flag(
          "freeze-variables.in-part",
          false,
          "Freeze what can be, even if the original checkpoint must stay. Those weights are then stored twice.");

  public static final Option<OptionalLong> MAX_BYTES =
      Option.of(
          "freeze-variables.max-bytes",
          "auto",
          "auto|\\d{1,18}",
          "auto, or a whole number",
          "If a model has more bytes of weights than this, its large weights go into a new checkpoint. `auto` is 3 MB in `serve`, and else all that a graph can hold.",
          text ->
              text.equals("auto") ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(text)));

  public static final Option<Long> MAX_READ_BYTES =
      Option.number(
          "freeze-variables.max-read-bytes",
          512 << 20,
          "No pass changes a single weight of more bytes than this, since that takes four times as much heap.");

  private static final PassInfo INFO =
      new PassInfo(
              "freeze-variables",
              "Turns the variables of a SavedModel or a `.meta` file into constants, if its signatures only read them.")
          .mayChange(
              "Those weights can no longer be trained or replaced. What remains are the signatures, the Python functions that they serve, and the state that they write.")
          .options(IN_PART, MAX_BYTES, MAX_READ_BYTES);

  private final boolean byCost;

  public FreezeVariables() {
    this(false);
  }

  /** {@code byCost} is whether {@code auto} means what is cheap for a server, or else what fits. */
  public FreezeVariables(boolean byCost) {
    this.byCost = byCost;
  }

  @Override
  public PassInfo info() {
    return INFO;
  }

  /** The most bytes of weights that are all made part of the graph. */
  public long mostBytesInGraph(Options options) {
    return Math.min(
        Limits.FILE_BYTES, options.get(MAX_BYTES).orElse(byCost ? CHEAP_BYTES : Limits.FILE_BYTES));
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    if (rewriter.leftEarlier(Frozen.class) != null) {
      return;
    }
    Body top = graph.top();
    MetaGraph meta = rewriter.meta();
    if (meta == null
        || Protection.nodeOf(top, meta.withoutGraph().getSaverDef().getRestoreOpName())
            == Body.NONE) {
      leave(
          rewriter,
          top.nodesWithOp(Ops.VARIABLE),
          "no-saver",
          "the graph names no checkpoint to take their values from");
      return;
    }
    Liveness serving = ModelState.servingNodes(top, meta, rewriter.protection().outputs());
    int[] variables =
        Arrays.stream(top.nodesWithOp(Ops.VARIABLE)).filter(serving::isKept).toArray();
    Checkpoint checkpoint = variables.length == 0 ? null : rewriter.checkpoint();
    if (checkpoint == null) {
      leave(rewriter, variables, "not-in-checkpoint", "no checkpoint lies beside the graph");
    } else {
      freeze(rewriter, new ModelState(top, meta, serving, checkpoint), checkpoint);
    }
  }

  private void freeze(GraphRewriter rewriter, ModelState state, Checkpoint checkpoint) {
    Body top = rewriter.graph().top();
    ScratchFile scratch = new ScratchFile();
    List<Weight> weights = FreezeChoice.of(rewriter.of(top), state, checkpoint, scratch);
    if (weights.isEmpty()) {
      return;
    }
    long room =
        Math.min(
            mostBytesInGraph(rewriter.options()),
            Limits.FILE_BYTES - 2L * rewriter.graph().stored().length());
    long bytes = weights.stream().mapToLong(weight -> weight.stored().byteSize()).sum();
    Set<Piece> frozen = weights.stream().map(Weight::piece).collect(Collectors.toSet());
    String obstacle =
        rewriter.sharesCheckpoint()
            ? "another graph loads from the same checkpoint"
            : state.whyIncomplete(checkpoint);
    Remains remains =
        obstacle == null ? Remains.of(rewriter, state, frozen, checkpoint, scratch) : null;
    if (remains != null) {
      rewriter.leaveForLater(
          new Frozen(remains, bytes, bytes > room, rewriter.graph().nodeCount()));
      remains.replaceMeta(rewriter);
      if (bytes > room) {
        rewriter
            .graph()
            .externalValues()
            .open(value -> StoredTensor.of(value, scratch), rewriter.options().get(MAX_READ_BYTES));
      }
      substitute(rewriter.of(top), state.serving(), weights, bytes > room);
    } else if (rewriter.options().get(IN_PART)) {
      substitute(
          rewriter.of(top), state.serving(), smallest(rewriter.of(top), weights, room), false);
    } else {
      // The frozen weights would be stored twice, and Python's loader would go on using the others.
      leave(
          rewriter,
          frozen.stream().mapToInt(Piece::node).sorted().toArray(),
          "checkpoint-still-needed",
          Objects.requireNonNullElse(
              obstacle, "Python restores some of its state in a way that is not understood"));
    }
  }

  private static void leave(GraphRewriter rewriter, int[] variables, String reason, String why) {
    Arrays.stream(variables)
        .forEach(node -> rewriter.of(rewriter.graph().top()).decline(node, reason));
    if (variables.length > 0) {
      rewriter.warn("freeze-variables left the variables as they are: " + why);
    }
  }

  private static List<Weight> smallest(Rewriter rewriter, List<Weight> weights, long room) {
    List<Weight> fitting = new ArrayList<>();
    long left = room;
    for (Weight weight :
        weights.stream()
            .sorted(Comparator.comparingLong(one -> one.stored().byteSize()))
            .toList()) {
      left -= weight.stored().byteSize();
      if (left >= 0) {
        fitting.add(weight);
      } else {
        rewriter.decline(weight.piece().node(), "past-max-bytes");
      }
    }
    return fitting;
  }

  /** The variable itself stays, for its saver and its trainers, until nothing protects them. */
  private static void substitute(
      Rewriter rewriter, Liveness serving, List<Weight> weights, boolean external) {
    Body top = rewriter.body();
    int[] servingNodes = serving.inOrderFound();
    Map<Integer, Output> constants = new HashMap<>();
    Map<Output, DataType> types = new HashMap<>();
    for (Weight weight : weights) {
      int variable = weight.piece().node();
      Output constant = valueOf(rewriter, weight, external);
      constants.put(variable, constant);
      types.put(constant, top.attrs(variable).type("dtype"));
      if (weight.tellsOfShapes()) {
        rewriter.graph().noteSharperShapes(top, variable);
      }
    }
    for (int node : servingNodes) {
      for (int slot = 0; slot < top.dataInputCount(node); slot++) {
        Output constant = constants.get(top.inputNode(node, slot));
        if (constant != null) {
          rewriter.unreviewed().setInput(node, slot, constant);
        }
      }
      List<String> group = top.attrs(node).colocatedWith();
      if (!group.isEmpty()
          && group.stream().allMatch(name -> constants.containsKey(top.find(name)))) {
        rewriter.removeAttr(node, Attrs.COLOCATION);
      }
    }
    new ValueSubstitution(rewriter.graph()).run(top, types);
  }

  private static Output valueOf(Rewriter rewriter, Weight weight, boolean external) {
    Body top = rewriter.body();
    int variable = weight.piece().node();
    StoredTensor stored = weight.stored();
    NodeSpec constant =
        external && stored.byteSize() > ExternalValues.LARGEST_INTERNAL_BYTES
            ? top.graph().externalValues().constant(stored.type(), stored.shape(), stored)
            : LargeWeight.constantOf(stored);
    Output value =
        rewriter
            .unreviewed()
            .add(variable, "frozen", constant.controls(top.controlInputs(variable)));
    RestoredVariables.Encoded encoded = weight.piece().encoded();
    return encoded == null
        ? value
        : rewriter
            .unreviewed()
            .add(
                variable,
                "decoded",
                NodeSpec.copyOf(top, encoded.decoder()).inputs(List.of(value)));
  }
}
