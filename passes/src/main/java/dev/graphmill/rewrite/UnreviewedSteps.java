package dev.graphmill.rewrite;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.tensor.Tensor;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import org.tensorflow.proto.AttrValue;

/**
 * Changes to a body's edges and ops that nothing reviews: the caller answers for them. They are for
 * the work that an {@link Edit} cannot do, and {@code ArchitectureTest} lists who may use them.
 *
 * <ul>
 *   <li>A change of what a function or a loop is passed spans several bodies, and cannot be refused
 *       halfway.
 *   <li>Clustering must give the very edges that TensorFlow's own passes give.
 *   <li>A mend or a barrier must also change a node that callers may feed.
 * </ul>
 */
public final class UnreviewedSteps {
  private final Rewriter rewriter;
  private final Body body;
  private final Steps steps;

  UnreviewedSteps(Rewriter rewriter) {
    this.rewriter = rewriter;
    this.body = rewriter.body();
    this.steps = rewriter.steps;
  }

  /** As {@link Edit#add}, at once. */
  public Output add(int served, String role, NodeSpec spec) {
    return Output.of(
        addNamed(
            body.name(served) + "/" + role, rewriter.serving(served, spec), body.device(served)));
  }

  public Output addConstant(int served, String role, Tensor value) {
    return add(served, role, NodeSpec.constant(value));
  }

  /** Adds a node exactly as specified, under the wanted name or a fresh one like it. */
  public int addNamed(String wanted, NodeSpec spec, String defaultDevice) {
    return steps.add(steps.freshName(wanted, name -> true), spec, defaultDevice);
  }

  /**
   * Makes a node another op. It keeps its name, device, control inputs, colocation and TPU cluster.
   * The caller sees to the dependencies of inputs that it drops: {@link Rewriter#dependenciesOn}.
   */
  public void redefine(int node, NodeSpec spec) {
    steps.redefine(node, spec);
  }

  /** Makes consumers follow a node's outputs to their new positions. */
  public void renumberOutputs(int node, IntUnaryOperator newPort) {
    moveUses(
        node,
        from ->
            from.port() == Body.CONTROL ? from : new Output(node, newPort.applyAsInt(from.port())));
  }

  /** Moves every edge that leaves one node to the same port of another. */
  public void replaceAllUses(int node, int replacement) {
    moveUses(node, from -> new Output(replacement, from.port()));
  }

  /** Makes the consumers of one tensor read another. The replacement itself is left as it is. */
  public void replaceUses(Output tensor, Output replacement) {
    moveUses(tensor.node(), from -> from.equals(tensor) ? replacement : from);
  }

  private void moveUses(int node, UnaryOperator<Output> targetOf) {
    steps.moveUses(node, targetOf, body.size());
  }

  public void setInput(int node, int slot, Output input) {
    steps.setInput(node, slot, input);
  }

  public void setInputs(int node, List<Output> data, int... controls) {
    steps.setInputs(node, data, controls);
  }

  public void addControl(int node, int producer) {
    steps.addControl(node, producer);
  }

  public void removeControl(int node, int producer) {
    steps.removeControl(node, producer);
  }

  /** Points a node's op, and its function attributes, at another function of the same signature. */
  public void redirectCalls(int node, String from, String to) {
    if (body.opName(node).equals(from)) {
      redefine(node, NodeSpec.copyOf(body, node).op(to).inputs(body.dataInputs(node)));
    }
    for (String name : body.attrs(node).names()) {
      AttrValue before = body.attrs(node).value(name);
      AttrValue after = AttrValues.renameFunction(before, from, to);
      if (!after.equals(before)) {
        steps.setAttr(node, name, after);
      }
    }
  }
}
