package dev.graphmill.rewrite;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.safety.AlteredNames;
import dev.graphmill.rewrite.safety.EditReview;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.rewrite.safety.Exemption;
import dev.graphmill.rewrite.safety.Proposal;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;

/**
 * One rewrite, done whole or not at all. Say what is to change, then {@link #commit}: nothing
 * touches the graph before that.
 *
 * <p>The edit sees to what a replacement implies. It adds the control edges that stand in for
 * dropped inputs, and keeps devices, colocation and loop frames. If that cannot be done, or a
 * protected name, a custom gradient or the error budget is at stake, it changes nothing and records
 * the {@link Refusal}. The pass only answers for the arithmetic.
 */
public final class Edit extends Proposal {
  private final Rewriter rewriter;

  /** False if the graph gives other answers until the pass has made a further edit. */
  boolean isWhole = true;

  private final Set<String> names = new HashSet<>();
  private final int version;
  private @Nullable String refusal;

  Edit(Rewriter rewriter, int subject) {
    super(rewriter, subject);
    this.rewriter = rewriter;
    this.version = body.version();
  }

  /**
   * Adds a node that helps to compute {@code served}, named {@code <served>/<role>}, on its device
   * and in its loop frame and TPU cluster. Until the commit, the result is only good as an input.
   */
  public Output add(int served, String role, NodeSpec spec) {
    return addNamed(
        reserveName(body.name(served) + "/" + role),
        rewriter.serving(served, spec),
        body.device(served));
  }

  public Output addConstant(int served, String role, Tensor value) {
    return add(served, role, NodeSpec.constant(value));
  }

  /** A name like the wanted one that no node has, and that this edit has not yet given out. */
  public String reserveName(String wanted) {
    return rewriter.steps.freshName(wanted, names::add);
  }

  /** Adds a node exactly as specified, under a name from {@link #reserveName}. */
  public Output addNamed(String name, NodeSpec spec, String defaultDevice) {
    added.add(new Added(name, spec, defaultDevice));
    return Output.of(firstAdded + added.size() - 1);
  }

  /** The only output of a new node whose op the catalogue lacks, by its argument's name. */
  public Output namedOutput(Output added, String argument) {
    return rewriter.steps.namedOutput(added.node(), argument);
  }

  /** Adds a function for the changed nodes to call. Its name must be free. */
  public AttrValue addFunction(FunctionDef function) {
    functions.add(function);
    return AttrValues.function(function.getSignature().getName());
  }

  /** Makes a node wait for another, which may be new. */
  public Edit addControl(int node, int producer) {
    changeOf(node).awaited.add(producer);
    return this;
  }

  /** Makes a node another op. It keeps its name, device, control inputs and colocation. */
  public Edit redefine(int node, NodeSpec spec) {
    Change change = changeOf(node);
    change.spec = spec;
    change.inputs = new ArrayList<>(spec.dataInputs());
    return this;
  }

  /** Makes a node an Identity of a tensor that has the same value. */
  public Edit forward(int node, Output same) {
    return redefine(node, NodeSpec.identity(same, body.outputType(node, 0)));
  }

  /** Makes a node a Const. For further outputs it adds one Const each. */
  public Edit fold(int node, List<Tensor> values) {
    for (int port = 1; port < values.size(); port++) {
      replaceOutput(new Output(node, port), "output_" + port, NodeSpec.constant(values.get(port)));
    }
    return redefine(node, NodeSpec.constant(values.get(0)));
  }

  /** Adds a node that takes over the readers of one tensor, and waits for what that waited for. */
  public Output replaceOutput(Output tensor, String role, NodeSpec spec) {
    Output replacement = add(tensor.node(), role, spec.controls(body.controlInputs(tensor.node())));
    changes.put(
        replacement.node(), new Change(tensor.node(), replacement.node(), spec.dataInputs()));
    moveReaders(tensor, replacement);
    return replacement;
  }

  /** Makes the readers of one tensor, or with {@link Body#CONTROL} of a node, read another. */
  public Edit moveReaders(Output from, Output to) {
    moves.put(from, to);
    return this;
  }

  public Edit setInput(int node, int slot, Output input) {
    changeOf(node).inputs.set(slot, input);
    return this;
  }

  /** Gives a node a new constant for one input. The old one may have other readers, and stays. */
  public Edit setConstantInput(int node, int slot, String role, Tensor value) {
    return setInput(node, slot, addConstant(node, role, value));
  }

  /** Makes one input read its producer's first input. The producer stays, for other readers. */
  public Edit skipProducer(int node, int slot) {
    int producer = body.inputNode(node, slot);
    return skip(producer).setInput(node, slot, body.input(producer, 0));
  }

  /** Says that changed nodes now read this node's inputs in its place. It stays in the graph. */
  public Edit skip(int node) {
    skipped.add(node);
    return this;
  }

  /** Removes a node whose work the changed nodes have taken over. Nothing else may read it. */
  public Edit remove(int node) {
    removed.add(node);
    return skip(node);
  }

  /** Asks that the node has one reader and is not protected, so that its value may change. */
  public Edit claim(int node) {
    return rewriter.hasSoleConsumer(node)
        ? this
        : refuse(rewriter.isProtected(node) ? Refusal.PROTECTED : Refusal.SHARED);
  }

  public Edit setAttr(int node, String name, long number) {
    return setAttr(node, name, AttrValues.of(number));
  }

  public Edit setAttr(int node, String name, float number) {
    return setAttr(node, name, AttrValues.of(number));
  }

  public Edit setAttr(int node, String name, boolean flag) {
    return setAttr(node, name, AttrValues.of(flag));
  }

  public Edit setAttr(int node, String name, String text) {
    return setAttr(node, name, AttrValues.of(text));
  }

  public Edit setAttr(int node, String name, DataType type) {
    return setAttr(node, name, AttrValues.of(type));
  }

  public Edit setAttr(int node, String name, long[] numbers) {
    return setAttr(node, name, AttrValues.integers(numbers));
  }

  public Edit setAttr(int node, String name, AttrValue value) {
    changeOf(node).attrs.put(name, value);
    return this;
  }

  public Edit removeAttr(int node, String name) {
    changeOf(node).attrs.put(name, null);
    return this;
  }

  /** Says that the node's constant value may differ from TensorFlow's in its last digits. */
  public Edit approximates(int node, Tensor value) {
    return refuseIf(ErrorBudget.ofConstant(rewriter, node, value));
  }

  /**
   * Says that the node's value is now summed in another order.
   *
   * @param terms the sizes of the constant terms of that sum: none, one, or one for each channel
   */
  public Edit regroups(int node, double... terms) {
    return refuseIf(ErrorBudget.ofSum(rewriter, node, terms));
  }

  /** Says that a large product has the same terms as before, which another kernel sums. */
  public Edit changesKernel(int node) {
    return refuseIf(ErrorBudget.ofOtherKernel(rewriter, node));
  }

  /** As {@link #regroups}, for a pass that may cost what float16 arithmetic costs anyway. */
  public Edit regroupsHalves(int node, double... terms) {
    return refuseIf(ErrorBudget.ofHalfSum(rewriter, node, terms));
  }

  public Edit assuming(Exemption proved) {
    exemptions.add(proved);
    return this;
  }

  /** Gives the edit up for a reason of the pass's own: a few words, joined by hyphens. */
  public Edit refuse(String reason) {
    refusal = refusal == null ? reason : refusal;
    return this;
  }

  public Edit refuse(Refusal reason) {
    return refuse(reason.label());
  }

  public boolean isRefused() {
    return refusal != null;
  }

  /** Makes all the changes and returns true, or makes none and records why. */
  public boolean commit() {
    if (body.version() != version) {
      throw new IllegalStateException(
          "The body was changed between the start of an edit and its commit");
    }
    if (refusal == null && changes.isEmpty() && moves.isEmpty() && removed.isEmpty()) {
      return false;
    }
    EditReview review = new EditReview(this);
    if (refusal == null) {
      refuseIf(review.refusal());
    }
    if (refusal != null) {
      rewriter.decline(subject, refusal);
      return false;
    }
    if (review.sharpensShapes()) {
      changes.values().forEach(change -> rewriter.graph().noteSharperShapes(body, change.origin));
    }
    Steps steps = rewriter.steps;
    if (exemptions.contains(Exemption.CALL_IS_EXPANDED) && !body.is(subject, Ops.WHILE)) {
      steps.follow(altered -> altered.expanding(subject));
      apply(steps);
      steps.follow(AlteredNames::skipGroup);
    } else {
      apply(steps);
      if (isWhole) {
        steps.follow(AlteredNames::endGroup);
      }
    }
    return true;
  }

  private Edit refuseIf(@Nullable Refusal reason) {
    return reason == null ? this : refuse(reason);
  }

  private Change changeOf(int node) {
    return changes.computeIfAbsent(node, same -> new Change(node, node, body.dataInputs(node)));
  }

  private void apply(Steps steps) {
    functions.forEach(rewriter.graph()::addFunction);
    steps.addAll(added);
    Set<Integer> movedFrom = new HashSet<>();
    for (Output moved : moves.keySet()) {
      if (movedFrom.add(moved.node())) {
        steps.moveUses(moved.node(), tensor -> moves.getOrDefault(tensor, tensor), firstAdded);
      }
    }
    for (Change change : changes.values()) {
      if (change.spec != null) {
        steps.redefine(change.target, change.spec);
      }
      for (int slot = 0; slot < change.inputs.size(); slot++) {
        Output input = change.inputs.get(slot);
        if (!input.equals(body.input(change.target, slot)) && !moves.containsKey(input)) {
          steps.setInput(change.target, slot, input);
        }
      }
      change.attrs.forEach((name, value) -> steps.setAttr(change.target, name, value));
      for (int[] controls : List.of(change.awaited.toArray(), change.controls)) {
        for (int control : controls) {
          steps.addControl(change.target, control);
        }
      }
    }
    removed.forEach(steps::remove);
    rewriter.graph().stats().forget(body, subject);
  }
}
