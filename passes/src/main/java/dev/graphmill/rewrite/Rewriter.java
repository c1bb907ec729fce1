package dev.graphmill.rewrite;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.BodyEditor;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Options;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;

/**
 * Edits one body for the passes, and counts the changes. An edit that would lose a protected name
 * throws, and the original graph is kept.
 */
public final class Rewriter extends Guards {
  private static final int NONE = Body.NONE;
  private static final String TPU_CLUSTER = "_tpu_replicate";

  private final BodyEditor editor;
  private final Map<String, Integer> lastSuffix = new HashMap<>();
  private int lastChanged = NONE;
  private int lastChangedInRun;

  Rewriter(GraphRewriter graph, Body body) {
    super(graph, body);
    this.editor = new BodyEditor(body);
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

  /** Records why the pass leaves a node with its op alone: a few words, joined by hyphens. */
  public void decline(int node, String reason) {
    graph.stats().decline(body, node, reason);
  }

  /** Reports a fact about a node in {@code pass_notes}. */
  public void note(int node, String key, String value) {
    graph.stats().add(new PassStats.Note(body.functionName(), body.name(node), key, value));
  }

  /** The name itself if it is free, else with a number after it. */
  private String freshName(String wanted) {
    String name = wanted;
    while (body.find(name) != NONE) {
      name = wanted + "_" + lastSuffix.merge(wanted, 1, Integer::sum);
    }
    return name;
  }

  /**
   * Adds a node that helps to compute {@code served}, named {@code <served>/<role>}, on its device
   * and in its TPU cluster. One without inputs is tied to the frame that {@code served} reads from.
   */
  public Output add(int served, String role, NodeSpec spec) {
    if (!spec.hasInputs() && body.inputCount(served) > 0) {
      spec.controls(frameAnchors(served));
    }
    spec.inherit(body.attrs(served), TPU_CLUSTER);
    return Output.of(addNamed(body.name(served) + "/" + role, spec, body.device(served)));
  }

  public Output addConstant(int served, String role, Tensor value) {
    return add(served, role, NodeSpec.constant(value));
  }

  /** Adds a node exactly as specified, under the wanted name or a fresh one like it. */
  public int addNamed(String wanted, NodeSpec spec, String defaultDevice) {
    int node = editor.add(freshName(wanted), spec, defaultDevice);
    countColocation(node, 1);
    return node;
  }

  /** Prefers the anchors of a constant input, because that constant is often on its way out. */
  private int[] frameAnchors(int served) {
    int first = body.inputNode(served, 0);
    if (!deliversIntoLoop(first)) {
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

  /**
   * Makes a node another op. It keeps its name, device, control inputs, colocation and TPU cluster.
   * The caller sees to the dependencies of inputs that it drops: {@link #dependenciesOn}.
   */
  public void redefine(int node, NodeSpec spec) {
    changed(node);
    countColocation(node, -1);
    editor.redefine(node, spec.inherit(body.attrs(node), Attrs.COLOCATION, TPU_CLUSTER));
    countColocation(node, 1);
  }

  /** Makes a node a Const. False, with nothing changed, if its dependencies cannot be kept. */
  public boolean replaceWithConstant(int node, Tensor value) {
    int[] dependencies = dependenciesOn(body.dataInputs(node));
    if (dependencies != null) {
      redefine(node, NodeSpec.constant(value).controls(dependencies));
    }
    return dependencies != null;
  }

  /** As above, for any number of outputs. A node with several must not be protected. */
  public boolean replaceWithConstants(int node, List<Tensor> values) {
    if (values.size() == 1) {
      return replaceWithConstant(node, values.get(0));
    }
    int[] dependencies = canRemove(node) ? dependenciesOn(body.dataInputs(node)) : null;
    if (dependencies == null) {
      return false;
    }
    Output[] constants = new Output[values.size()];
    for (int port = 1; port < constants.length; port++) {
      NodeSpec spec =
          NodeSpec.constant(values.get(port))
              .controls(dependencies)
              .controls(body.controlInputs(node));
      constants[port] = add(node, "output_" + port, spec);
    }
    moveUses(node, port -> port == 0 ? Output.of(node) : constants[port]);
    redefine(node, NodeSpec.constant(values.get(0)).controls(dependencies));
    return true;
  }

  /** Gives a node a new constant for one input, whose dependencies must be keepable. */
  public void replaceConstantInput(int node, int slot, String role, Tensor value) {
    int[] dependencies = requireNonNull(dependenciesOn(List.of(body.input(node, slot))));
    setInput(node, slot, addConstant(node, role, value));
    Arrays.stream(dependencies).forEach(dependency -> addControl(node, dependency));
  }

  /**
   * Makes one input read its producer's first input. False, with nothing changed, if the producer
   * is fed or annotated, or its other dependencies cannot be kept.
   */
  public boolean skipProducer(int node, int slot) {
    int producer = body.inputNode(node, slot);
    List<Output> inputs = body.dataInputs(producer);
    boolean free =
        canRedefine(producer)
            && body.deviceId(producer) == body.deviceId(node)
            && !mayBeOverwritten(inputs.get(0));
    int[] dependencies = free ? dependenciesOn(inputs.subList(1, inputs.size())) : null;
    if (dependencies != null) {
      setInput(node, slot, inputs.get(0));
      IntStream.concat(Arrays.stream(dependencies), Arrays.stream(body.controlInputs(producer)))
          .forEach(dependency -> addControl(node, dependency));
    }
    return dependencies != null;
  }

  /** Makes a node that does not copy an Identity of one input, if it can keep its dependencies. */
  public void redefineAsIdentity(int node, int slot) {
    List<Output> others = body.dataInputs(node);
    Output kept = others.remove(slot);
    int[] dependencies = dependenciesOn(others);
    if (dependencies != null) {
      redefine(node, NodeSpec.identity(kept, body.outputType(node, 0)).controls(dependencies));
    }
  }

  /** Makes consumers follow a node's outputs to their new positions. */
  public void renumberOutputs(int node, IntUnaryOperator newPort) {
    moveUses(node, port -> new Output(node, newPort.applyAsInt(port)));
  }

  /**
   * Makes a node an Identity of a tensor upstream that has the same value. False, with nothing
   * changed, if the copy that it makes could be observed or its dependencies cannot be kept.
   */
  public boolean replaceWithIdentity(int node, Output same) {
    List<Output> dropped = body.dataInputs(node);
    dropped.removeIf(same::equals);
    int[] dependencies = mayBeOverwritten(same) ? null : dependenciesOn(dropped);
    if (dependencies != null) {
      redefine(node, NodeSpec.identity(same, body.outputType(node, 0)).controls(dependencies));
    }
    return dependencies != null;
  }

  /** Removes an Identity or IdentityN that has no {@link #bypassObstacle}. */
  public void bypass(int node) {
    List<Output> inputs = body.dataInputs(node);
    int[] controls = body.controlInputs(node);
    for (int use = body.firstUse(node); use != NONE; use = body.firstUse(node)) {
      int consumer = body.useConsumer(use);
      if (body.usePort(use) == Body.CONTROL) {
        editor.removeControl(consumer, node);
        inputs.forEach(input -> editor.addControl(consumer, input.node()));
      } else {
        editor.setInput(consumer, body.useSlot(use), inputs.get(body.usePort(use)));
      }
      for (int control : controls) {
        editor.addControl(consumer, control);
      }
    }
    remove(node);
  }

  /** Moves every edge that leaves one node to the same port of another. */
  public void replaceAllUses(int node, int replacement) {
    changed(node);
    for (int use = body.firstUse(node); use != NONE; use = body.firstUse(node)) {
      int consumer = body.useConsumer(use);
      if (body.usePort(use) == Body.CONTROL) {
        editor.removeControl(consumer, node);
        editor.addControl(consumer, replacement);
      } else {
        editor.setInput(consumer, body.useSlot(use), new Output(replacement, body.usePort(use)));
      }
    }
  }

  /** Makes the consumers of one tensor read another. The replacement itself is left as it is. */
  public void replaceUses(Output tensor, Output replacement) {
    changed(tensor.node());
    moveUses(
        tensor.node(),
        port -> port == tensor.port() ? replacement : new Output(tensor.node(), port));
  }

  /** A target that itself reads the node goes on reading it. */
  private void moveUses(int node, IntFunction<Output> targetOfPort) {
    IntList places = new IntList();
    for (int use = body.firstUse(node); use != NONE; use = body.nextUse(use)) {
      if (body.usePort(use) != Body.CONTROL) {
        places.add(body.useSlot(use));
        places.add(body.useConsumer(use));
      }
    }
    while (!places.isEmpty()) {
      int consumer = places.pop();
      int slot = places.pop();
      Output target = targetOfPort.apply(body.inputPort(consumer, slot));
      if (target.node() != consumer && !target.equals(body.input(consumer, slot))) {
        editor.setInput(consumer, slot, target);
      }
    }
  }

  /** Removes a node. By the end of the pass, nothing may read it. */
  public void remove(int node) {
    if (graph.protection().isProtected(body, node)) {
      throw new IllegalStateException("Node " + body.describe(node) + " is protected");
    }
    changed(node);
    countColocation(node, -1);
    editor.remove(node);
  }

  /** Edges follow the node; {@code _class} attributes and protected names are the caller's. */
  public void rename(int node, String name) {
    changed(node);
    editor.rename(node, name);
  }

  public void setInput(int node, int slot, Output input) {
    changed(node);
    editor.setInput(node, slot, input);
  }

  public void setInputs(int node, List<Output> data, int... controls) {
    changed(node);
    editor.setInputs(node, data, controls);
  }

  public void addControl(int node, int producer) {
    changed(node);
    editor.addControl(node, producer);
  }

  public void removeControl(int node, int producer) {
    changed(node);
    editor.removeControl(node, producer);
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
        setAttr(node, name, after);
      }
    }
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

  /** The only output of a new node whose op the catalogue lacks, by its argument's name. */
  public Output namedOutput(int node, String argument) {
    return editor.namedOutput(node, argument);
  }

  public void setDevice(int node, String device) {
    changed(node);
    editor.setDevice(node, device);
  }

  public void setAttr(int node, String name, AttrValue value) {
    editAttr(node, name, value);
  }

  /** Does nothing if the node lacks the attribute. */
  public void removeAttr(int node, String name) {
    if (body.attrs(node).has(name)) {
      editAttr(node, name, null);
    }
  }

  private void editAttr(int node, String name, @Nullable AttrValue value) {
    changed(node);
    countColocation(node, -1);
    editor.setAttr(node, name, value);
    countColocation(node, 1);
  }

  /** Several edits in a row to one node are one change. */
  private void changed(int node) {
    if (node != lastChanged || lastChangedInRun != graph.passRuns()) {
      graph.stats().changed(body, node);
      lastChanged = node;
      lastChangedInRun = graph.passRuns();
    }
  }
}
