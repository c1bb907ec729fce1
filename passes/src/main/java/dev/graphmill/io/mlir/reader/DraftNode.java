package dev.graphmill.io.mlir.reader;

import static java.util.Objects.requireNonNull;

import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.OpDef;

/** A node of the graph that is being made. It gets its name last, when all claims are known. */
final class DraftNode {
  private static final int NONE = -1;
  private static final OpSet INLINED = Ops.PARTITIONED_CALL.union(Ops.IF, Ops.CASE, Ops.WHILE);

  /** An output of a node, and what its readers must wait for besides. */
  record Result(DraftNode node, int port, Waits after) {
    Result(DraftNode node, int port) {
      this(node, port, Waits.NOTHING);
    }
  }

  /** Its place in the text. Only a loop's back edge leads to an earlier node. */
  final int index;

  /** Empty for a function's argument. */
  final String op;

  private final @Nullable Op registered;

  final Map<String, AttrValue> attrs = new TreeMap<>();
  final List<Result> inputs = new ArrayList<>(2);

  /** May name a node twice. */
  final List<DraftNode> controls = new ArrayList<>(0);

  String device = "";

  /** From its location. It gives way to the names of the entry function, and to an earlier node. */
  String wantedName = "";

  String name = "";

  /** With the number of results that each stands for. Null if the op is not registered. */
  @Nullable List<OpDef.ArgDef> outputs;

  int[] outputWidths = {};
  boolean callsByName;

  /** The island or plain function that it stands in, and whether a later op there waits for it. */
  @Nullable Sequence sequence;

  boolean isAwaited;

  /** Whether it comes after a Switch, and so may be dead. */
  boolean conditional;

  /** How many TensorFlow 1 loops it is in. */
  int loopDepth;

  boolean needsPlaceholder;

  /**
   * Whether it comes after a reference variable, whose buffer an Identity or a Reshape passes on.
   */
  boolean maySeeVariable;

  /** The index of the latest side effect, and of the latest pivot, that it is known to follow. */
  int lastEffect = NONE;

  int lastPivot = NONE;

  DraftNode(int index, String op) {
    this.index = index;
    this.op = op;
    this.registered = OpCatalogue.named(op);
  }

  void addInput(Result input) {
    inputs.add(input);
    inherit(input.node());
    if (!isInlined() && !input.node().isInlined()) {
      follow(input.node());
    }
  }

  void addControl(DraftNode producer) {
    controls.add(producer);
    inherit(producer);
    follow(producer);
  }

  /**
   * TensorFlow puts a function's nodes in its place. A result may then be ready before it has all
   * run, and an argument that it ignores is never computed. So only control edges order such a
   * node.
   */
  boolean isInlined() {
    return callsByName || is(INLINED);
  }

  private void inherit(DraftNode producer) {
    conditional |= producer.conditional;
    loopDepth = Math.max(loopDepth, producer.loopDepth);
    needsPlaceholder |= producer.needsPlaceholder;
    maySeeVariable |= producer.maySeeVariable;
  }

  private void follow(DraftNode producer) {
    lastEffect = Math.max(lastEffect, producer.lastEffect);
    lastPivot = Math.max(lastPivot, producer.lastPivot);
  }

  /** Whether it is known to run after the other, so that no further edge is needed. */
  boolean follows(DraftNode other) {
    return this == other || lastEffect == other.index || lastPivot == other.index;
  }

  /** Whether its op takes a reference, as Assign does. */
  boolean writesVariable() {
    return maySeeVariable
        && registered != null
        && requireNonNull(registered.signature()).def().getInputArgList().stream()
            .anyMatch(OpDef.ArgDef::getIsRef);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  /** Much cheaper than the hash that the JVM would make up. */
  @Override
  public int hashCode() {
    return index;
  }

  boolean is(OpSet family) {
    return registered != null && family.contains(registered.id());
  }
}
