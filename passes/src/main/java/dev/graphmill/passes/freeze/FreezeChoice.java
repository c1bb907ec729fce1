package dev.graphmill.passes.freeze;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.state.ModelState;
import dev.graphmill.facts.state.ModelState.Piece;
import dev.graphmill.facts.weights.RestoredVariables;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Liveness;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.ScratchFile;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.io.checkpoint.StoredTensor;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.DataTypes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** Which of a model's variables can be frozen. Each of the others is declined, with its reason. */
final class FreezeChoice {
  /** A variable that nothing writes, and its entry in the checkpoint, which has not been read. */
  record Weight(Piece piece, StoredTensor stored, boolean tellsOfShapes) {}

  private final Body top;
  private final Liveness serving;
  private final Checkpoint checkpoint;
  private final Map<String, Long> owners;
  private final Set<Integer> endpoints;
  private final ReadOnlyUses readers = new ReadOnlyUses();

  private FreezeChoice(Rewriter rewriter, Liveness serving, Checkpoint checkpoint) {

    this.top = rewriter.body();
    this.serving = serving;
    this.checkpoint = checkpoint;
    this.owners =
        top.graph().bodies().stream()
            .flatMap(
                body ->
                    Arrays.stream(body.nodesWithOp(Ops.VARIABLE))
                        .mapToObj(node -> ModelState.resourceName(body, node)))
            .collect(Collectors.groupingBy(name -> name, Collectors.counting()));
    this.endpoints = signatureNodes(top, requireNonNull(rewriter.graph().meta()));
    Arrays.stream(rewriter.graph().protection().outputs()).forEach(endpoints::add);
  }

  static List<Weight> of(
      Rewriter rewriter, ModelState state, Checkpoint checkpoint, ScratchFile scratch) {
    FreezeChoice choice = new FreezeChoice(rewriter, state.serving(), checkpoint);
    List<Weight> weights = new ArrayList<>();
    for (Piece piece : state.pieces()) {
      if (!choice.top.is(piece.node(), Ops.VARIABLE)) {
        continue;
      }
      String obstacle = choice.obstacle(piece);
      if (obstacle != null) {
        rewriter.decline(piece.node(), obstacle);
        continue;
      }
      RestoredVariables.Source source = requireNonNull(piece.source());
      StoredTensor stored = checkpoint.stored(source.key(), source.slice(), scratch);
      boolean tellsOfShapes = choice.tellsOfShapes(piece.node(), stored.shape());
      if (tellsOfShapes && !rewriter.maySharpenShapes(piece.node())) {
        rewriter.decline(piece.node(), Refusal.SHARPER_SHAPES);
      } else {
        weights.add(new Weight(piece, stored, tellsOfShapes));
      }
    }
    return weights;
  }

  private @Nullable String obstacle(Piece piece) {
    int node = piece.node();
    RestoredVariables.Source source = piece.source();
    if (source == null || !checkpoint.has(source.key(), source.slice())) {
      return "not-in-checkpoint";
    }
    if (!piece.loadersAgree(checkpoint)) {
      return "loaders-disagree";
    }
    if (owners.getOrDefault(ModelState.resourceName(top, node), 0L) > 1) {
      return "shared";
    }
    if (endpoints.contains(node) || !isOnlyRead(node)) {
      return "not-only-read";
    }
    DataType stored = requireNonNull(checkpoint.entries().get(source.key())).getDtype();
    if (piece.encoded() == null && stored != top.attrs(node).type("dtype")) {
      return "other-type-in-checkpoint";
    }
    return stored == DataType.DT_STRING || DataTypes.width(stored) > 0
        ? null
        : "no-constant-of-its-type";
  }

  /** Whether the constant would say more about some shape than the variable did. */
  private boolean tellsOfShapes(int variable, long[] shape) {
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

  private boolean isOnlyRead(int variable) {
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
}
