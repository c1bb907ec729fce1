package dev.graphmill.rewrite.safety;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.FactKey;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;

/**
 * Keeps a convolution or MatMul apart from a bias where TensorFlow's optimizer would otherwise fuse
 * the two into a kernel that does not support it: see {@link FusionLimits}.
 *
 * <p>Anything between such an op and a bias may be what holds them apart, as may a control edge or
 * a second reader. So all of it is left as it is. A snapshot, for one pass.
 */
final class FusedKernels {
  private static final OpSet FUSABLE = FusionLimits.FUSABLE;
  private static final OpSet BIAS_ADD = OpSet.of("BiasAdd");

  /** With oneDNN, a plain Add of a vector counts as a bias. */
  private static final OpSet BIASES =
      BIAS_ADD.union(Ops.FUSED_BATCH_NORM, OpSet.of("Add", "AddV2"));

  /** No optimizer takes these away, so what follows them is never fused with what came before. */
  private static final OpSet SEPARATORS =
      FUSABLE.union(
          OpSet.of(
              "Relu",
              "Relu6",
              "LeakyRelu",
              "Elu",
              "Tanh",
              "Sigmoid",
              "Softmax",
              "MaxPool",
              "AvgPool",
              "Shape"));

  /** How many nodes after an op are searched for a bias. */
  private static final int REACH = 24;

  private static final FactKey<FusedKernels> KEY = FactKey.forOnePass();

  private final Guards guards;
  private final Body body;
  private final FusionLimits limits;
  private final BitSet sound;
  private final BitSet candidates = new BitSet();
  private final BitSet fragile = new BitSet();

  /**
   * For each node, the ops that it holds apart from a bias. It matters if one of them is fragile.
   */
  private final Map<Integer, IntList> opsHeldApart = new HashMap<>();

  private final BitSet holdsApart = new BitSet();
  private final IntList leaving = new IntList();

  static FusedKernels of(Guards guards) {
    return guards
        .body
        .graph()
        .facts()
        .get(KEY, guards.body, stale -> new FusedKernels(guards, stale));
  }

  private FusedKernels(Guards guards, @Nullable FusedKernels stale) {
    this.guards = guards;
    this.body = guards.body;
    this.limits = new FusionLimits(guards);
    // Edits keep sizes, so an op that was known to be supported still is.
    this.sound = stale == null ? new BitSet() : stale.sound;
    for (int node : body.nodesWithOp(FUSABLE)) {
      if (!sound.get(node) && !isFusedAlready(node)) {
        candidates.set(node);
        look(node);
      }
    }
  }

  /**
   * Inferring shapes is costly, so an op is judged only once an edit comes near it. One that has
   * been removed or redefined by then is not judged, and counts as fragile.
   */
  private boolean isFragile(int op) {
    if (candidates.get(op)) {
      candidates.clear(op);
      (body.is(op, FUSABLE) && limits.isSupported(op) ? sound : fragile).set(op);
    }
    if (fragile.get(op)) {
      guards.shapes(); // better shapes may clear this op, so the pass that asks depends on shapes
    }
    return fragile.get(op);
  }

  private boolean isAnyFragile(IntList ops) {
    for (int index = 0; index < ops.size(); index++) {
      if (isFragile(ops.get(index))) {
        return true;
      }
    }
    return false;
  }

  /** Whether the node, with its control edges and its readers, must stay as it is. */
  boolean keepsApart(int node) {
    return holdsApart.get(node) && isAnyFragile(requireNonNull(opsHeldApart.get(node)));
  }

  /** Whether a fragile op's result leaves the function, to meet who knows what. */
  boolean leavesBody() {
    return isAnyFragile(leaving);
  }

  /** Whether a node may get this definition, these inputs and this {@code padding} attribute. */
  boolean allows(
      int node, @Nullable NodeSpec spec, List<Output> inputs, @Nullable AttrValue padding) {
    if (padding != null
        && padding.getS().toStringUtf8().equals("EXPLICIT")
        && body.is(node, FUSABLE)) {
      Output image = inputs.get(0);
      return image.node() < body.size() && limits.padsExplicitly(node, image) && !keepsApart(node);
    }
    if (spec == null) {
      return !keepsApart(node) || isFragile(node) || inputs.equals(body.dataInputs(node));
    }
    Op op = OpCatalogue.named(spec.op());
    boolean isBias = op != null && BIASES.contains(op.id());
    return !keepsApart(node)
        && !(isBias && inputs.stream().anyMatch(input -> isFragile(input.node())));
  }

  /** If the pattern is there from the start, the graph evidently runs with it. */
  private boolean isFusedAlready(int node) {
    int reader = guards.hasSoleConsumer(node) ? body.useConsumer(body.firstUse(node)) : Body.NONE;
    if (reader == Body.NONE
        || body.hasControlInputs(node)
        || body.deviceId(reader) != body.deviceId(node)) {
      return false;
    }
    boolean fuses =
        (body.is(reader, BIAS_ADD) && !addsZeros(reader))
            || (body.is(node, FusionLimits.CONV)
                && body.is(reader, Ops.FUSED_BATCH_NORM)
                && !body.attrs(reader).bool("is_training")
                && guards.usesOnlyFirstOutput(reader)
                && body.attrs(reader).string("data_format").equals("NHWC"));
    return fuses
        && !body.hasControlInputs(reader)
        && !body.isUsed(reader, Body.CONTROL)
        && !guards.isFed(reader);
  }

  /** TensorFlow's optimizer removes such a bias before it looks for something to fuse. */
  private boolean addsZeros(int biasAdd) {
    Tensor bias = guards.constantInput(biasAdd, 1);
    return bias != null
        && bias.size() > 0
        && DataTypes.isFloating(bias.dtype())
        && bias.isUniform()
        && bias.getDouble(0) == 0;
  }

  private void look(int op) {
    IntList between = new IntList();
    between.add(op);
    boolean meetsBias = false;
    for (int next = 0; next < between.size(); next++) {
      int node = between.get(next);
      boolean leaves = body.is(node, Ops.RESULT);
      if (leaves) {
        leaving.add(op);
      }
      if (leaves
          || body.is(node, BIASES)
          || (Lowering.isLowerable(body, node) && !Barrier.isAt(body, node))
          || between.size() > REACH) {
        meetsBias = true;
        continue;
      }
      for (int use = body.firstUse(node); use != Body.NONE; use = body.nextUse(use)) {
        if (body.usePort(use) != Body.CONTROL && !body.is(body.useConsumer(use), SEPARATORS)) {
          between.add(body.useConsumer(use));
        }
      }
    }
    if (meetsBias) {
      for (int node : between.toArray()) {
        holdApart(node, op);
        // TensorFlow drops a control edge itself, once its source is a mere NoOp or constant.
        for (int source : body.controlInputs(node)) {
          if (Lowering.isLowerable(body, source)) {
            holdApart(source, op);
          }
        }
      }
    }
  }

  private void holdApart(int node, int op) {
    holdsApart.set(node);
    opsHeldApart.computeIfAbsent(node, unused -> new IntList(2)).add(op);
  }
}
