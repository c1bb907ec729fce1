package dev.graphmill.rewrite.safety;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.xla.CompiledBodies;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.NodeDef;

/** Decides whether an edit is safe, and works out the control edges that it needs. */
public final class EditReview {
  /** These hand on their input's buffer, so making one an Identity takes no copy away. */
  private static final OpSet SHARES_BUFFER =
      Ops.ANY_IDENTITY.union(Ops.SWITCH, Ops.MERGE, Ops.TRAINING_IDENTITY);

  private final Proposal edit;
  private final Guards guards;
  private final Body body;
  private boolean sharpensShapes;

  public EditReview(Proposal edit) {
    this.edit = edit;
    this.guards = edit.guards;
    this.body = edit.body;
  }

  /** Null if the edit may be made. */
  public @Nullable Refusal refusal() {
    if (!usesOnly(guards.whole::mayUse)) {
      return Refusal.TARGET_LACKS_OP;
    }
    if (guards.isCompiled() && !usesOnly(CompiledBodies::supports)) {
      return Refusal.COMPILED;
    }
    for (Proposal.Added added : edit.added) {
      // In a loop's frame a new constant waits for an old node, which may be one that goes.
      if (Arrays.stream(added.spec().controlInputs()).anyMatch(edit.removed::contains)) {
        return Refusal.CONTROL_DEPENDENCY;
      }
    }
    for (int node : edit.skipped) {
      Refusal refusal = ofSkipped(node);
      if (refusal != null) {
        return refusal;
      }
    }
    for (Proposal.Change change : edit.changes.values()) {
      Refusal refusal = ofNode(change);
      refusal = refusal != null ? refusal : ofInputs(change);
      if (refusal != null) {
        return refusal;
      }
    }
    boolean asked = edit.exemptions.contains(Exemption.INPUT_IS_PINNED);
    return sharpensShapes && !asked && !guards.maySharpenShapes(edit.subject)
        ? Refusal.SHARPER_SHAPES
        : null;
  }

  /** TensorFlow may infer more than before once a computed input, or an If, is out of its way. */
  public boolean sharpensShapes() {
    return sharpensShapes;
  }

  private boolean usesOnly(Predicate<String> allowed) {
    for (FunctionDef function : edit.functions) {
      if (!function.getNodeDefList().stream().map(NodeDef::getOp).allMatch(allowed)) {
        return false;
      }
    }
    for (Proposal.Added added : edit.added) {
      if (!allowed.test(added.spec().op())) {
        return false;
      }
    }
    for (Proposal.Change change : edit.changes.values()) {
      if (change.spec != null && !allowed.test(change.spec.op())) {
        return false;
      }
    }
    return true;
  }

  private @Nullable Refusal ofSkipped(int node) {
    boolean removed = edit.removed.contains(node);
    if (guards.isFed(node)) {
      return Refusal.FED;
    } else if (removed && !guards.canRemove(node)) {
      return Refusal.PROTECTED;
    } else if (Annotations.wouldBeLost(body.attrs(node))) {
      return Refusal.ANNOTATED;
    } else if ((!removed && body.deviceId(node) != body.deviceId(edit.subject))
        || !Annotations.inOneCluster(body.attrs(node), body.attrs(edit.subject))) {
      return Refusal.OTHER_DEVICE;
    } else if (removed && isStillRead(node)) {
      return Refusal.SHARED;
    } else if (Dependencies.hasManyControls(body, node)) {
      return Refusal.TOO_MANY_EDGES;
    } else if (!Lowering.runsWhole(body, node) && guards.matters(node)) {
      return Refusal.CHANGES_WHAT_RUNS;
    }
    return guards.fusedKernels().keepsApart(node) ? Refusal.FUSED_KERNEL : null;
  }

  private boolean isStillRead(int node) {
    for (int use = body.firstUse(node); use != Body.NONE; use = body.nextUse(use)) {
      int reader = body.useConsumer(use);
      Output tensor = new Output(node, body.usePort(use));
      Proposal.Change change = edit.changes.get(reader);
      boolean letsGo =
          change != null && tensor.port() != Body.CONTROL && !change.inputs.contains(tensor);
      if (!letsGo && !edit.removed.contains(reader) && !edit.moves.containsKey(tensor)) {
        return true;
      }
    }
    return false;
  }

  private @Nullable Refusal ofNode(Proposal.Change change) {
    int node = change.origin;
    NodeSpec spec = change.target == node ? change.spec : specOf(change.target);
    boolean otherOp = spec != null && !spec.op().equals(body.opName(node));
    if (guards.isFed(node) && !edit.exemptions.contains(Exemption.INPUT_IS_PINNED)) {
      return Refusal.FED;
    }
    Attrs attrs = body.attrs(node);
    boolean rewired = spec != null || !change.inputs.equals(body.dataInputs(node));
    if (spec != null
        ? Annotations.wouldBeLost(attrs)
            && !edit.exemptions.contains(Exemption.ANNOTATIONS_ARE_HANDED_ON)
        : rewired && Annotations.hasCustomGradient(attrs)) {
      return Refusal.ANNOTATED;
    }
    if (!guards.fusedKernels().allows(node, spec, change.inputs, change.attrs.get("padding"))) {
      return Refusal.FUSED_KERNEL;
    }
    if (spec == null || !otherOp) {
      return null;
    }
    if (spec.op().equals("Const") && guards.whole.hasInPlaceOps()) {
      return Refusal.IN_PLACE_OPS;
    }
    if (spec.op().equals("Identity") && takesCopyAway(node, change.inputs.get(0))) {
      return Refusal.READS_REFERENCE;
    }
    return change.target == node && losesOutputs(node, spec) ? Refusal.LATER_OUTPUTS : null;
  }

  private boolean takesCopyAway(int node, Output input) {
    return !body.is(node, SHARES_BUFFER)
        && input.node() < edit.firstAdded
        && guards.mayBeOverwritten(input);
  }

  private boolean losesOutputs(int node, NodeSpec spec) {
    Op op = OpCatalogue.named(spec.op());
    OpSignature signature = op == null ? null : op.signature();
    if (signature == null
        || !signature.hasFixedOutputs()
        || signature.fixedOutputCount() >= body.outputCount(node)) {
      return false;
    }
    for (int use = body.firstUse(node); use != Body.NONE; use = body.nextUse(use)) {
      int port = body.usePort(use);
      if (port >= signature.fixedOutputCount() && !edit.moves.containsKey(new Output(node, port))) {
        return true;
      }
    }
    Protection protection = guards.whole.protection();
    return signature.fixedOutputCount() == 0
        ? protection.isProtected(body, node)
        : !protection.needsOnlyFirstOutput(body, node);
  }

  /** Finds what the node no longer reads, and the control edges that are to stand in for it. */
  private @Nullable Refusal ofInputs(Proposal.Change change) {
    if (edit.exemptions.contains(Exemption.CALL_IS_EXPANDED)
        || edit.exemptions.contains(Exemption.INPUTS_ARE_DEAD)) {
      sharpensShapes = true;
      return null;
    }
    sharpensShapes |= change.spec != null && Lowering.isLowerable(body, change.origin);
    Set<Output> stillRead = readAfterwards(change);
    List<Output> pending = body.dataInputs(change.origin);
    int ownInputs = pending.size();
    List<Output> dropped = new ArrayList<>();
    Set<Integer> passed = new HashSet<>();
    IntList controls = new IntList();
    for (int next = 0; next < pending.size(); next++) {
      Output input = pending.get(next);
      if (stillRead.contains(input)) {
        if (next >= ownInputs && guards.mayBeOverwritten(input)) {
          return Refusal.READS_REFERENCE; // it would be read later than it was
        }
      } else if (edit.skipped.contains(input.node())) {
        if (passed.add(input.node())) {
          pending.addAll(body.dataInputs(input.node()));
          Arrays.stream(body.controlInputs(input.node())).forEach(controls::add);
        }
      } else if (guards.fusedKernels().keepsApart(input.node())) {
        return Refusal.FUSED_KERNEL;
      } else {
        dropped.add(input);
        sharpensShapes |=
            guards.constantNode(input) == Body.NONE && body.outputCount(change.origin) != 0;
      }
    }
    int[] dependencies = guards.dependenciesOn(dropped);
    if (dependencies == null || Arrays.stream(dependencies).anyMatch(edit.removed::contains)) {
      return Refusal.CONTROL_DEPENDENCY;
    }
    Arrays.stream(dependencies).forEach(controls::add);
    change.controls = controls.toSortedSet();
    return change.controls.length == 0 ? null : ofNewControls(change, dropped);
  }

  /** A control input holds up all of a lowered node. Of its data inputs, only a selector does. */
  private @Nullable Refusal ofNewControls(Proposal.Change change, List<Output> dropped) {
    int node = change.origin;
    if (body.is(node, Ops.MERGE)) {
      return Refusal.CONTROL_INPUTS;
    }
    if (!Lowering.isLowerable(body, node)) {
      return null;
    }
    boolean onlySelector =
        Functions.firstArgumentSlot(body, node) == 1
            && dropped.equals(List.of(body.input(node, 0)));
    return onlySelector && !Lowering.gainsControlInputs(body, node)
        ? null
        : Refusal.CHANGES_WHAT_RUNS;
  }

  /** The new inputs of the node, and those of any new nodes that it reads or waits for. */
  private Set<Output> readAfterwards(Proposal.Change change) {
    Set<Output> read = new HashSet<>();
    List<Output> pending = new ArrayList<>(change.inputs);
    for (int index = 0; index < change.awaited.size(); index++) {
      if (change.awaited.get(index) >= edit.firstAdded) {
        pending.add(Output.of(change.awaited.get(index)));
      }
    }
    for (int next = 0; next < pending.size(); next++) {
      Output input = pending.get(next);
      if (read.add(input) && input.node() >= edit.firstAdded) {
        pending.addAll(specOf(input.node()).dataInputs());
      }
    }
    return read;
  }

  private NodeSpec specOf(int addedNode) {
    return edit.added.get(addedNode - edit.firstAdded).spec();
  }
}
