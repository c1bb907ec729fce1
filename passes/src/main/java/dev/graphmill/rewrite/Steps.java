package dev.graphmill.rewrite;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.BodyEditor;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Names;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.safety.AlteredNames;
import dev.graphmill.rewrite.safety.Annotations;
import dev.graphmill.rewrite.safety.Colocation;
import dev.graphmill.rewrite.safety.Proposal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;

/**
 * The single changes that edits are made of. They count what a pass did and keep track of
 * colocation. They check one thing: a step that would lose a protected name throws, and the
 * original graph is kept.
 */
final class Steps {
  private static final int NONE = Body.NONE;

  private final GraphRewriter graph;
  private final Body body;
  private final BodyEditor editor;
  private final Colocation colocation;
  private final Map<String, Integer> lastSuffix = new HashMap<>();
  private int lastChanged = NONE;
  private int lastChangedInRun;

  Steps(GraphRewriter graph, Body body, Colocation colocation) {
    this.colocation = colocation;
    this.graph = graph;
    this.body = body;
    this.editor = new BodyEditor(body);
  }

  /** The name itself, or with a number after it: the first that no node has and that is granted. */
  String freshName(String wanted, Predicate<String> grant) {
    String stem = Names.shortened(wanted);
    String name = stem;
    while (body.find(name) != NONE || !grant.test(name)) {
      name = stem + "_" + lastSuffix.merge(stem, 1, Integer::sum);
    }
    return name;
  }

  int add(String name, NodeSpec spec, String defaultDevice) {
    int node = editor.add(name, spec, defaultDevice);
    colocation.count(node, 1);
    return node;
  }

  /** Adds several nodes, which may be colocated with each other in any order. */
  void addAll(List<Proposal.Added> nodes) {
    int first = body.size();
    nodes.forEach(node -> editor.add(node.name(), node.spec(), node.device()));
    for (int node = first; node < body.size(); node++) {
      colocation.count(node, 1);
    }
  }

  void redefine(int node, NodeSpec spec) {
    changed(node);
    follow(names -> names.changing(node));
    int outputs = body.outputCount(node);
    boolean wasSwitch = body.is(node, Ops.SWITCH);
    colocation.count(node, -1);
    editor.redefine(
        node, spec.inherit(body.attrs(node), Attrs.COLOCATION, Annotations.TPU_CLUSTER));
    colocation.count(node, 1);
    follow(names -> names.redefined(node, outputs, wasSwitch));
  }

  void remove(int node) {
    requireUnprotected(node);
    changed(node);
    follow(names -> names.retiring(node));
    colocation.count(node, -1);
    editor.remove(node);
  }

  /** Edges and {@code _class} attributes follow the nodes. */
  void rename(Map<Integer, String> names) {
    Map<String, String> groups = new HashMap<>();
    names.forEach(
        (node, name) -> {
          if (colocation.isTarget(node)) {
            groups.put("loc:@" + body.name(node), "loc:@" + name);
          }
          changed(node);
          follow(altered -> altered.retiring(node));
          editor.rename(node, name);
        });
    for (int node : groups.isEmpty() ? new int[0] : body.nodes()) {
      List<String> targets = body.attrs(node).colocatedWith();
      if (!targets.isEmpty()
          && targets.stream().anyMatch(name -> groups.containsKey("loc:@" + name))) {
        List<String> before = body.attrs(node).strings(Attrs.COLOCATION);
        setAttr(
            node,
            Attrs.COLOCATION,
            AttrValues.strings(
                before.stream().map(group -> groups.getOrDefault(group, group)).toList()));
      }
    }
    if (!groups.isEmpty()) {
      colocation.forget();
    }
  }

  void requireUnprotected(int node) {
    if (graph.protection().isProtected(body, node)) {
      throw new IllegalStateException("Node " + body.describe(node) + " is protected");
    }
  }

  /** Makes readers read what a forwarding node read, and wait for what it waited for. */
  void bypass(int node) {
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

  /**
   * Moves the edges that leave a node. A target that itself reads the node goes on reading it, as
   * do the nodes from {@code firstUnmoved} on.
   */
  void moveUses(int node, UnaryOperator<Output> targetOf, int firstUnmoved) {
    changed(node);
    IntList places = new IntList();
    for (int use = body.firstUse(node); use != NONE; use = body.nextUse(use)) {
      if (body.useConsumer(use) < firstUnmoved) {
        places.add(
            body.usePort(use) == Body.CONTROL ? Body.CONTROL : body.useSlot(use),
            body.useConsumer(use));
      }
    }
    for (int next = 0; next < places.size(); next += 2) {
      int slot = places.get(next);
      int consumer = places.get(next + 1);
      Output from =
          slot == Body.CONTROL ? new Output(node, Body.CONTROL) : body.input(consumer, slot);
      Output to = targetOf.apply(from);
      if (to.node() == consumer || to.equals(from)) {
        continue;
      }
      if (slot == Body.CONTROL) {
        editor.removeControl(consumer, node);
        editor.addControl(consumer, to.node());
      } else {
        follow(names -> names.moving(consumer, from, to));
        editor.setInput(consumer, slot, to);
      }
    }
  }

  void setInput(int node, int slot, Output input) {
    changed(node);
    follow(names -> names.changing(node));
    editor.setInput(node, slot, input);
  }

  void setInputs(int node, List<Output> data, int[] controls) {
    changed(node);
    if (!data.equals(body.dataInputs(node))) {
      follow(names -> names.changing(node));
    }
    editor.setInputs(node, data, controls);
  }

  void addControl(int node, int producer) {
    changed(node);
    editor.addControl(node, producer);
  }

  void removeControl(int node, int producer) {
    changed(node);
    editor.removeControl(node, producer);
  }

  void setDevice(int node, String device) {
    changed(node);
    editor.setDevice(node, device);
  }

  /** Null removes the attribute, if the node has it. */
  void setAttr(int node, String name, @Nullable AttrValue value) {
    if (value != null || body.attrs(node).has(name)) {
      changed(node);
      if (!name.startsWith("_")) {
        follow(names -> names.changing(node));
      }
      colocation.count(node, -1);
      editor.setAttr(node, name, value);
      colocation.count(node, 1);
    }
  }

  /** Tells the {@link AlteredNames} of a step, if this body's names are guessed. */
  void follow(Consumer<AlteredNames> step) {
    AlteredNames names = body.function() == null ? graph.alteredNames() : null;
    if (names != null) {
      step.accept(names);
    }
  }

  Output namedOutput(int node, String argument) {
    return editor.namedOutput(node, argument);
  }

  /** Several steps in a row on one node are one change. */
  private void changed(int node) {
    if (node != lastChanged || lastChangedInRun != graph.passRuns()) {
      graph.stats().changed(body, node);
      lastChanged = node;
      lastChangedInRun = graph.passRuns();
    }
  }
}
