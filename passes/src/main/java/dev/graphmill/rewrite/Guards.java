package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.shape.Shapes;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rules on what may be done to a node of one body. The {@link Rewriter} obeys them. */
public abstract class Guards {
  private static final int NONE = Body.NONE;

  /** A control edge from these stays live when their data is dead. */
  private static final OpSet BRANCHING = Ops.SWITCH.and(OpSet.of("_Recv", "_HostRecv"));

  /** A constant may always expand to this, and to this many times its stored size. */
  private static final long SMALL_CONSTANT_BYTES = 4 << 20;

  private static final int CONSTANT_EXPANSION = 16;

  /** How many more control edges a bypass may make than it removes. */
  private static final int SPARE_CONTROL_EDGES = 16;

  /** How far {@link #dependenciesOn} looks past the producers themselves. */
  private static final int SKIPPED_NODES = 32;

  final GraphRewriter graph;
  final Body body;
  private @Nullable Ancestry ancestry;
  private int ancestryVersion;
  private int ancestryRun;
  private int @Nullable [] colocatedCount;

  Guards(GraphRewriter graph, Body body) {
    this.graph = graph;
    this.body = body;
  }

  /** Whether the node must keep its name and values: callers use it, or it is a control result. */
  public boolean isProtected(int node) {
    if (!body.isNode(node) || graph.protection().isProtected(body, node)) {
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
    return graph.protection().isFed(body, node);
  }

  /** Whether some node's {@code _class} names this one. */
  public boolean isColocationTarget(int node) {
    int[] counts = colocatedCounts();
    return node < counts.length && counts[node] > 0;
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
    return graph.protection().needsOnlyFirstOutput(body, node);
  }

  /** Whether the node, or one before it, may have a side effect, be dead, or be in a loop. */
  public boolean matters(int node) {
    return ancestry().matters(node);
  }

  /** Whether what reads this node runs in a v1 loop. */
  boolean deliversIntoLoop(int node) {
    return ancestry().deliversIntoLoop(node);
  }

  /** Whether copying the tensor could be observed, because its buffer may be written later. */
  public boolean mayBeOverwritten(Output tensor) {
    return graph.hasInPlaceOps() || (ancestry().hasRefs() && matters(tensor.node()));
  }

  /** Whether a control edge from the node says as much as a data edge from it did. */
  private boolean canDependOn(int node) {
    return !body.is(node, BRANCHING) && !isFed(node) && body.isNode(node);
  }

  /** The unfed Const behind a tensor, looking through Identity nodes; else {@link Body#NONE}. */
  public int constantNode(Output tensor) {
    Output at = tensor;
    while (!isFed(at.node())) {
      if (body.is(at.node(), Ops.CONST)) {
        return graph.hasInPlaceOps() ? NONE : at.node();
      }
      if (!body.is(at.node(), Ops.ANY_IDENTITY) || at.port() >= body.dataInputCount(at.node())) {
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
    IntList controls = new IntList();
    IntList pending = new IntList();
    dropped.forEach(input -> pending.add(input.node()));
    for (int next = 0; next < pending.size(); next++) {
      int producer = pending.get(next);
      boolean constant = body.is(producer, Ops.CONST);
      if (!constant && !matters(producer)) {
        continue;
      }
      if (!canDependOn(producer)) {
        if (constant && !body.hasControlInputs(producer)) {
          continue;
        }
        return null;
      }
      if (constant
          || (pending.size() < dropped.size() + SKIPPED_NODES && canWaitForInputsOf(producer))) {
        for (int slot = 0; slot < body.inputCount(producer); slot++) {
          (slot < body.dataInputCount(producer) ? pending : controls)
              .add(body.inputNode(producer, slot));
        }
      } else {
        controls.add(producer);
      }
    }
    return controls.toSortedSet();
  }

  /** Waiting for the inputs of a shape computation, not for itself, lets it be pruned. */
  private boolean canWaitForInputsOf(int node) {
    if (!body.is(node, Ops.PURE) || DataTypes.isFloating(body.outputType(node, 0))) {
      return false;
    }
    for (int slot = 0; slot < body.dataInputCount(node); slot++) {
      int producer = body.inputNode(node, slot);
      if (!canDependOn(producer) && matters(producer)) {
        return false;
      }
    }
    return true;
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
    return graph.shapes(body);
  }

  /** Why consumers cannot read this Identity's or IdentityN's inputs instead; null if they can. */
  public @Nullable String bypassObstacle(int node) {
    if (!canRemove(node)) {
      return "protected";
    }
    int dataInputs = body.dataInputCount(node);
    boolean anchorsControl = body.isUsed(node, Body.CONTROL);
    for (int slot = 0; slot < dataInputs; slot++) {
      int producer = body.inputNode(node, slot);
      if (body.mayBeRef(body.input(node, slot))) {
        return "reads-reference"; // it fixes the moment at which a variable is read
      }
      if (anchorsControl
          && (!canDependOn(producer) || graph.protection().isProtected(body, producer))) {
        return "control-pivot";
      }
      if (dataInputs > 1 && matters(producer)) {
        return "barrier";
      }
    }
    long controls = body.inputCount(node) - dataInputs;
    for (int use = body.firstUse(node); use != NONE; use = body.nextUse(use)) {
      int consumer = body.useConsumer(use);
      if (body.usePort(use) >= dataInputs) {
        return "malformed";
      }
      // A Merge runs even when a control input is dead, and a result cannot have one.
      if (controls > 0 && (body.is(consumer, Ops.MERGE) || body.is(consumer, Ops.RESULT))) {
        return "control-inputs";
      }
    }
    long uses = body.useCount(node);
    return controls * uses > controls + uses + SPARE_CONTROL_EDGES ? "too-many-edges" : null;
  }

  /** Kept for the length of one pass, and beyond while the body does not change. */
  Ancestry ancestry() {
    if (ancestry == null
        || (ancestryVersion != body.version() && ancestryRun != graph.passRuns())) {
      ancestry = new Ancestry(body);
      ancestryVersion = body.version();
    }
    ancestryRun = graph.passRuns();
    return ancestry;
  }

  /** Call after an edit that gives existing nodes inputs that were not upstream of them. */
  public void forgetAncestry() {
    ancestry = null;
  }

  /** Counts a node's {@code _class} entries in or out, as it comes, goes or changes. */
  void countColocation(int node, int change) {
    if (colocatedCount != null && body.isNode(node)) {
      for (String name : body.attrs(node).colocatedWith()) {
        int target = body.find(name);
        if (target != NONE && target != node) {
          if (target >= colocatedCount.length) {
            colocatedCount = Arrays.copyOf(colocatedCount, 2 * body.size());
          }
          colocatedCount[target] += change;
        }
      }
    }
  }

  private int[] colocatedCounts() {
    if (colocatedCount == null) {
      colocatedCount = new int[body.size()];
      for (int node = 0; node < body.size(); node++) {
        countColocation(node, 1);
      }
    }
    return colocatedCount;
  }
}
