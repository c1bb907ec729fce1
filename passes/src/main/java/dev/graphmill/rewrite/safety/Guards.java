package dev.graphmill.rewrite.safety;

import dev.graphmill.facts.effects.Effects;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.ExternalValues;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a pass may ask about the nodes of one body, to choose what to rewrite. It need not ask in
 * order to be safe: an edit checks for itself.
 */
public abstract class Guards {
  private static final int NONE = Body.NONE;

  /** A constant may always expand to this, and to this many times its stored size. */
  private static final long SMALL_CONSTANT_BYTES = 4 << 20;

  private static final int CONSTANT_EXPANSION = 16;

  /** How far a constant is looked for. Each node of a long chain would search all before it. */
  private static final int MOST_IDENTITIES = 32;

  /** The outputs of these never share a buffer with a variable. */
  private static final OpSet FRESH_OUTPUTS =
      Ops.FUSED_BATCH_NORM.union(
          Ops.CONST,
          OpSet.of(
              "Conv2D",
              "Conv3D",
              "DepthwiseConv2dNative",
              "MatMul",
              "BatchMatMulV2",
              "BiasAdd",
              "Relu",
              "Relu6",
              "Tanh",
              "Sigmoid",
              "Softmax",
              "Shape"));

  protected final Body body;
  protected final Colocation colocation;
  final GraphGuards whole;

  protected Guards(GraphGuards whole, Body body) {
    this.whole = whole;
    this.body = body;
    this.colocation = new Colocation(body);
  }

  /** Whether the node must keep its name and values: callers use it, or it is a control result. */
  public boolean isProtected(int node) {
    if (!body.isNode(node) || whole.protection().isProtected(body, node)) {
      return true;
    }
    if (body.function() != null) {
      for (int use = body.firstUse(node); use != NONE; use = body.nextUse(use)) {
        if (body.is(body.useConsumer(use), Ops.CONTROL_RESULT)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Whether callers may replace the node's outputs, so that nothing is known of them. */
  public boolean isFed(int node) {
    return whole.protection().isFed(body, node);
  }

  /** Whether some node's {@code _class} names this one. */
  public boolean isColocationTarget(int node) {
    return colocation.isTarget(node);
  }

  /** Whether the node may go once nothing reads it. */
  public boolean canRemove(int node) {
    return !isProtected(node) && !isColocationTarget(node);
  }

  /** Whether the node may become another op with the same values: unfed, and not annotated. */
  public boolean canRedefine(int node) {
    return !isFed(node) && !body.attrs(node).hasAnnotationsBesidesColocation();
  }

  /** Whether exactly one data edge, and no other edge, leaves an unprotected node. */
  public boolean hasSoleConsumer(int node) {
    return body.useCount(node) == 1
        && body.usePort(body.firstUse(node)) != Body.CONTROL
        && !isProtected(node);
  }

  /** Whether no output but the first is read or may be fetched. */
  public boolean usesOnlyFirstOutput(int node) {
    for (int use = body.firstUse(node); use != NONE; use = body.nextUse(use)) {
      if (body.usePort(use) > 0) {
        return false;
      }
    }
    return whole.protection().needsOnlyFirstOutput(body, node);
  }

  /** Whether the node, or one before it, may have a side effect, be dead, or be in a loop. */
  public boolean matters(int node) {
    return whole.effects().of(body).matters(node);
  }

  /** Whether copying the tensor could be observed, because its buffer may be written later. */
  public boolean mayBeOverwritten(Output tensor) {
    return whole.hasInPlaceOps()
        || (!body.is(tensor.node(), FRESH_OUTPUTS)
            && whole.effects().hasReferences()
            && matters(tensor.node()));
  }

  /**
   * The unfed Const behind a tensor, looking through Identity nodes; else {@link Body#NONE}. Behind
   * a custom gradient there is none, since the gradient of a constant need not be zero there.
   */
  public int constantNode(Output tensor) {
    Output at = tensor;
    for (int step = 0; step <= MOST_IDENTITIES && !isFed(at.node()); step++) {
      if (body.is(at.node(), Ops.CONST)) {
        return whole.hasInPlaceOps() ? NONE : at.node();
      }
      if (!body.is(at.node(), Ops.ANY_IDENTITY)
          || at.port() >= body.dataInputCount(at.node())
          || Annotations.hasCustomGradient(body.attrs(at.node()))) {
        break;
      }
      at = body.input(at.node(), at.port());
    }
    return NONE;
  }

  /** Null if the tensor is not constant, or is a short list that stands for a great many values. */
  public @Nullable Tensor constantValue(Output tensor) {
    int node = constantNode(tensor);
    if (node == NONE) {
      return null;
    }
    ExternalValues.Value external = body.graph().externalValues().of(body, node);
    if (external != null) {
      return body.graph().externalValues().tensorOf(external);
    }
    long limit = Math.max(SMALL_CONSTANT_BYTES, (long) CONSTANT_EXPANSION * body.storedSize(node));
    return body.attrs(node).tensor("value", limit);
  }

  public @Nullable Tensor constantInput(int node, int slot) {
    return slot < body.dataInputCount(node) ? constantValue(body.input(node, slot)) : null;
  }

  /**
   * The control inputs that stand in for data inputs which a node no longer reads: they keep its
   * frame, its deadness and the side effects that it waited for. Null if control edges cannot.
   */
  public int @Nullable [] dependenciesOn(List<Output> dropped) {
    return Dependencies.on(this, dropped);
  }

  /** Whether a constant, and every Identity on the way from it, has no other reader. */
  public boolean isOnlyReadBy(Output constant, int reader) {
    int consumer = reader;
    for (Output at = constant; !isProtected(at.node()); at = body.input(at.node(), at.port())) {
      for (int use = body.firstUse(at.node()); use != NONE; use = body.nextUse(use)) {
        boolean sameTensor = body.usePort(use) == at.port();
        if (sameTensor && body.useConsumer(use) != consumer) {
          return false;
        }
      }
      if (!body.is(at.node(), Ops.ANY_IDENTITY)) {
        return true;
      }
      consumer = at.node();
    }
    return false;
  }

  /** What is known of the body's tensors, whoever calls it. */
  public Shapes shapes() {
    return whole.shapes(body);
  }

  /** The sizes that a tensor has in every run, with -1 for an unknown one. Null if the rank is. */
  public long @Nullable [] sizesOf(Output tensor) {
    Shape shape = shapes().shape(tensor);
    return shape.hasRank()
        ? Arrays.stream(shape.dims()).map(size -> Math.max(-1, size)).toArray()
        : null;
  }

  /** Whether two tensors have one shape in every run, even if its sizes are not known. */
  public boolean haveSameShape(Output one, Output other) {
    return shapes().shape(one).isSameAs(shapes().shape(other));
  }

  /** Whether TensorFlow may be shown more of the shapes of this node, and of what follows it. */
  public boolean maySharpenShapes(int node) {
    return whole.sharperShapes().isAllowed(body, node, whole.protection());
  }

  /**
   * Whether XLA must compile the body. An edit then brings in no op that XLA lacks. But an op may
   * also behave otherwise there: a Gather clamps an id that is out of range, and does not fail.
   */
  public boolean isCompiled() {
    return whole.isCompiled(body);
  }

  /** Whether an op leads to a result that must not be fused with a bias in a caller. */
  public boolean returnsUnfusable() {
    return fusedKernels().leavesBody();
  }

  /** Call after single steps that give existing nodes inputs that were not upstream of them. */
  public void forgetAncestry() {
    body.graph().facts().refresh(Effects.KEY);
  }

  FusedKernels fusedKernels() {
    return FusedKernels.of(this);
  }

  /** Why a node may not give its readers to a twin; null if it may. */
  protected @Nullable Refusal mergeRefusal(int node, int twin) {
    if (!canRemove(node)) {
      return Refusal.PROTECTED;
    } else if (isFed(twin)) {
      return Refusal.FED;
    } else if (whole.hasInPlaceOps()) {
      return Refusal.IN_PLACE_OPS;
    } else if (fusedKernels().keepsApart(node)) {
      return Refusal.FUSED_KERNEL;
    }
    return statesOtherShapes(node, twin) && !maySharpenShapes(node) ? Refusal.SHARPER_SHAPES : null;
  }

  protected boolean statesOtherShapes(int node, int twin) {
    return !body.attrs(node)
        .raw(Attrs.OUTPUT_SHAPES)
        .equals(body.attrs(twin).raw(Attrs.OUTPUT_SHAPES));
  }
}
