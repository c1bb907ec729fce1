package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.safety.AlteredNames;
import dev.graphmill.rewrite.safety.Annotations;
import dev.graphmill.rewrite.safety.Bypass;
import dev.graphmill.rewrite.safety.Guards;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;

/**
 * Changes one body for the passes.
 *
 * <p>{@link #edit} is the way to do so: it makes a whole rewrite, or changes nothing and records
 * why. The methods that return a boolean are short forms of it. The single steps are for marks,
 * devices and names, and for nodes that nothing reads.
 */
public final class Rewriter extends Guards {
  final Steps steps;
  private final GraphRewriter graph;

  Rewriter(GraphRewriter graph, Body body) {
    super(graph, body);
    this.graph = graph;
    this.steps = new Steps(graph, body, colocation);
  }

  public Body body() {
    return body;
  }

  public GraphRewriter graph() {
    return graph;
  }

  public Options options() {
    return graph.options();
  }

  /** Starts an edit. A refusal is recorded against the subject. */
  public Edit edit(int subject) {
    return new Edit(this, subject);
  }

  /** Records why the pass leaves a node with its op alone: a few words, joined by hyphens. */
  public void decline(int node, String reason) {
    graph.stats().decline(body, node, reason);
  }

  public void decline(int node, Refusal reason) {
    decline(node, reason.label());
  }

  /** Reports a fact about a node in {@code pass_notes}. */
  public void note(int node, String key, String value) {
    graph.stats().add(new PassStats.Note(body.functionName(), body.name(node), key, value));
  }

  /** The name itself, or with a number after it: the first that no node has and that is granted. */
  public String freshName(String wanted, Predicate<String> grant) {
    return steps.freshName(wanted, grant);
  }

  /** Shows the visitor each node that has one of these ops when its turn comes, producers first. */
  void visitInOrder(OpSet ops, IntConsumer visitor) {
    for (int node : body.hasOp(ops) ? body.topologicalOrder() : new int[0]) {
      if (body.is(node, ops)) {
        visitor.accept(node);
      }
    }
  }

  // Whole edits.

  /** Makes a node a Const. */
  public boolean replaceWithConstant(int node, Tensor value) {
    return replaceWithConstants(node, List.of(value));
  }

  /** As above, for any number of outputs. */
  public boolean replaceWithConstants(int node, List<Tensor> values) {
    return edit(node).fold(node, values).commit();
  }

  /** Makes one input read its producer's first input. */
  public boolean skipProducer(int node, int slot) {
    return edit(node).skipProducer(node, slot).commit();
  }

  /** Removes an Identity, IdentityN or NoOp, or records why not. */
  public void bypass(int node) {
    if (permits(node, Bypass.refusal(this, node))) {
      steps.bypass(node);
    }
  }

  /** Removes a node, and gives its readers to a twin with the same op, attributes and inputs. */
  public boolean mergeInto(int node, int twin) {
    if (!permits(node, mergeRefusal(node, twin))) {
      return false;
    }
    if (statesOtherShapes(node, twin) || graph.sharperShapes().hasReached(body, twin)) {
      graph.noteSharperShapes(body, node);
    }
    steps.follow(AlteredNames::endGroup);
    unreviewed().replaceAllUses(node, twin);
    steps.remove(node);
    steps.follow(names -> names.merged(twin));
    return true;
  }

  /** Removes a control edge that orders nothing, unless TensorFlow goes by its being there. */
  public boolean dropControl(int node, int source) {
    boolean permitted = permits(node, Bypass.ofDroppedControl(this, node, source));
    if (permitted) {
      steps.removeControl(node, source);
    }
    return permitted;
  }

  private boolean permits(int node, @Nullable Refusal refusal) {
    if (refusal != null) {
      decline(node, refusal);
    }
    return refusal == null;
  }

  // Single steps.

  public UnreviewedSteps unreviewed() {
    return new UnreviewedSteps(this);
  }

  /**
   * Puts a new node in the TPU cluster of the node that it serves, and in the frame it reads from.
   */
  NodeSpec serving(int served, NodeSpec spec) {
    if (!spec.hasInputs() && body.inputCount(served) > 0) {
      spec.controls(frameAnchors(served));
    }
    return spec.inherit(body.attrs(served), Annotations.TPU_CLUSTER);
  }

  /** Prefers the anchors of a constant input, because that constant is often on its way out. */
  private int[] frameAnchors(int served) {
    int first = body.inputNode(served, 0);
    if (!graph.effects().of(body).deliversIntoLoop(first)) {
      return new int[0];
    }
    for (int slot = 0; slot < body.dataInputCount(served); slot++) {
      int producer = body.inputNode(served, slot);
      if (body.is(producer, Ops.CONST)) {
        return body.controlInputs(producer);
      }
    }
    return new int[] {first};
  }

  /** Removes a node, and throws if it is protected. By the end of the pass, nothing may read it. */
  public void remove(int node) {
    steps.remove(node);
  }

  /** Renames a node, and throws if it is protected. Edges and colocation follow it. */
  public void rename(int node, String name) {
    steps.requireUnprotected(node);
    steps.rename(Map.of(node, name));
  }

  /** Says that the body now holds a stateful op, which a function's signature must declare. */
  public void markStateful() {
    GraphFunction function = body.function();
    if (function != null && !function.signature().getIsStateful()) {
      FunctionDef.Builder header = function.header().toBuilder();
      header.getSignatureBuilder().setIsStateful(true);
      graph.setHeader(function, header.build());
    }
  }

  public void setDevice(int node, String device) {
    steps.setDevice(node, device);
  }

  public void setAttr(int node, String name, AttrValue value) {
    steps.setAttr(node, name, value);
  }

  /** Does nothing if the node lacks the attribute. */
  public void removeAttr(int node, String name) {
    steps.setAttr(node, name, null);
  }
}
