package dev.graphmill.rewrite.safety;

import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * The rules for taking out an Identity, an IdentityN or a NoOp, so that its readers read past it.
 */
public final class Bypass {
  /** How many more control edges a bypass may make than it removes. */
  private static final int SPARE_CONTROL_EDGES = 16;

  private Bypass() {}

  /** Null if the node may be bypassed. */
  public static @Nullable Refusal refusal(Guards guards, int node) {
    Body body = guards.body;
    if (!guards.canRemove(node)) {
      return Refusal.PROTECTED;
    }
    if (Annotations.hasCustomGradient(body.attrs(node))) {
      return Refusal.ANNOTATED;
    }
    Refusal refusal = ofInputs(guards, node);
    for (int use = body.firstUse(node);
        refusal == null && use != Body.NONE;
        use = body.nextUse(use)) {
      refusal = ofReader(guards, node, use);
    }
    if (refusal != null) {
      return refusal;
    }
    long controls = body.inputCount(node) - body.dataInputCount(node);
    long uses = body.useCount(node);
    if (controls * uses > controls + uses + SPARE_CONTROL_EDGES
        || (controls > 0 && uses > Dependencies.MOST_COPIED_CONTROLS)) {
      return Refusal.TOO_MANY_EDGES;
    }
    return guards.fusedKernels().keepsApart(node) ? Refusal.FUSED_KERNEL : null;
  }

  private static @Nullable Refusal ofInputs(Guards guards, int node) {
    Body body = guards.body;
    int dataInputs = body.dataInputCount(node);
    boolean anchorsControl = body.isUsed(node, Body.CONTROL);
    for (int slot = 0; slot < dataInputs; slot++) {
      int producer = body.inputNode(node, slot);
      if (body.mayBeRef(body.input(node, slot))) {
        return Refusal.READS_REFERENCE;
      }
      if (anchorsControl
          && (!Dependencies.canWaitFor(guards, producer)
              || guards.whole.protection().isProtected(body, producer))) {
        return Refusal.CONTROL_PIVOT;
      }
      if (body.is(producer, Ops.ENTER) && body.hasControlInputs(node)) {
        // Only this node makes the value dead as the loop ends. Handed on as a control edge, that
        // can get lost in TensorFlow's arithmetic rewrites, and the loop then never ends.
        return Refusal.CONTROL_PIVOT;
      }
      if (dataInputs > 1 && guards.matters(producer)) {
        return Refusal.BARRIER;
      }
    }
    return null;
  }

  private static @Nullable Refusal ofReader(Guards guards, int node, int use) {
    Body body = guards.body;
    int reader = body.useConsumer(use);
    int port = body.usePort(use);
    if (port >= body.dataInputCount(node)) {
      return Refusal.MALFORMED;
    }
    int firstHandedOn = port == Body.CONTROL ? 0 : body.dataInputCount(node);
    for (int slot = firstHandedOn; slot < body.inputCount(node); slot++) {
      if (Lowering.losesControlEdge(body, body.inputNode(node, slot), reader)) {
        return Refusal.CHANGES_WHAT_RUNS;
      }
    }
    if (port == Body.CONTROL) {
      if (body.inputCount(node) == 0) {
        return ofDroppedControl(guards, reader, node);
      }
      // A Merge runs even when a control input is dead.
      boolean mergeGainsControls =
          body.is(reader, Ops.MERGE) && !body.is(node, Ops.NO_OP) && body.hasControlInputs(node);
      return mergeGainsControls ? Refusal.CONTROL_INPUTS : null;
    }
    Output input = body.input(node, port);
    if (body.hasControlInputs(node)) {
      if (body.is(reader, Ops.MERGE) || body.is(reader, Ops.RESULT)) {
        return Refusal.CONTROL_INPUTS;
      }
      // A barrier stands for the node that it was cut from, which may be a conditional.
      if (!Lowering.runsWhole(body, reader) || Barrier.isAt(body, reader)) {
        return Refusal.CHANGES_WHAT_RUNS;
      }
    }
    boolean edgesDiffer =
        body.is(input.node(), Ops.SWITCH) || !Lowering.runsWhole(body, input.node());
    if (edgesDiffer && Lowering.gainsControlInputs(body, reader)) {
      return Refusal.CHANGES_WHAT_RUNS;
    }
    // The data edge would come to run beside a control edge, which TensorFlow then drops.
    if (Lowering.isLowerable(body, reader)
        && Arrays.stream(body.controlInputs(reader)).anyMatch(source -> source == input.node())
        && !Lowering.losesControlEdge(body, input.node(), reader)
        && guards.matters(input.node())) {
      return Refusal.CHANGES_WHAT_RUNS;
    }
    return body.is(reader, Ops.RESULT) && hidesLoopVariable(guards, input, reader)
        ? Refusal.LOOP_VARIABLE
        : null;
  }

  /**
   * TensorFlow's gradient takes an argument that is also a result, in any place, for a variable
   * that never changes. And it leads a handle that is returned as it came around a lowered loop, so
   * that its readers no longer wait for the loop.
   */
  private static boolean hidesLoopVariable(Guards guards, Output input, int result) {
    Body body = guards.body;
    if (!body.is(input.node(), Ops.ARGUMENT) || !guards.whole.isLoopBody(body)) {
      return false;
    }
    return body.position(input.node()) != body.position(result)
        || body.outputType(input) == DataType.DT_RESOURCE;
  }

  /** Why a control edge that orders nothing must stay all the same; null if it may go. */
  public static @Nullable Refusal ofDroppedControl(Guards guards, int node, int source) {
    Body body = guards.body;
    if (guards.whole.hasInPlaceOps()) {
      // TensorFlow may merge a tensor with one that is overwritten, and then the order shows.
      return Refusal.IN_PLACE_OPS;
    }
    boolean last = body.inputCount(node) == body.dataInputCount(node) + 1;
    if (last && Lowering.countsControlInputs(body, node)) {
      return Refusal.CHANGES_WHAT_RUNS;
    }
    FusedKernels kernels = guards.fusedKernels();
    return kernels.keepsApart(node) || kernels.keepsApart(source) ? Refusal.FUSED_KERNEL : null;
  }
}
