package dev.graphmill.passes.functions;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Exemption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * Describes the edit that copies a function's body over one call, or over a conditional that is
 * known to take that branch.
 *
 * <p>The copy runs what the lowered call would: each output and the control edge get a node of
 * their own. It starts as the whole call would, once every input that matters has arrived. {@link
 * CallNeeds} says whether those two agree; if not, the call must stay.
 */
final class Inliner {
  private final Rewriter rewriter;
  private final Edit edit;
  private final Body caller;
  private final int call;
  private final Body callee;
  private final int[] results;
  private final String[] names;
  private final BodyCopy copy;
  private int gate = Body.NONE;

  private Inliner(Rewriter rewriter, int call, Body callee) {
    this.rewriter = rewriter;
    this.edit = rewriter.edit(call).assuming(Exemption.CALL_IS_EXPANDED);
    this.caller = rewriter.body();
    this.call = call;
    this.callee = callee;
    this.results = callee.results();
    this.names = new String[callee.size()];
    this.copy = new BodyCopy(caller, call, callee);
  }

  /** Returns the copy in the caller of each of the callee's nodes; null if the edit was refused. */
  static Output @Nullable [] inline(Rewriter rewriter, int call, Body callee) {
    return new Inliner(rewriter, call, callee).run();
  }

  private Output @Nullable [] run() {
    bindArguments();
    for (int node : callee.nodes()) {
      // At the top level, TensorFlow refuses a name that starts with an underscore.
      String name = callee.name(node);
      names[node] = edit.reserveName(name.startsWith("_") ? "inlined" + name : name);
    }
    for (int node : callee.topologicalOrder()) {
      if (callee.isNode(node)) {
        copyNode(node);
      }
    }
    replaceCall();
    if (!edit.commit()) {
      return null;
    }
    Output[] copies = copy.copies();
    for (int node : callee.nodes()) {
      rewriter.graph().noteCopy(new Site(callee, node), new Site(caller, copies[node].node()));
    }
    return copies;
  }

  /** Handles on two devices could not pass through one node, so the gate has only control edges. */
  private void bindArguments() {
    int first = Functions.firstArgumentSlot(caller, call);
    int[] standIns = callee.arguments();
    NodeSpec entry = NodeSpec.of("NoOp").controls(caller.controlInputs(call));
    for (int slot = 0; slot < caller.dataInputCount(call); slot++) {
      Output input = caller.input(call, slot);
      String name = caller.name(input.node());
      if (rewriter.matters(input.node())) {
        name = edit.reserveName(caller.name(call) + "/input_" + slot);
        input =
            edit.addNamed(
                name,
                NodeSpec.identity(input, caller.outputType(input)),
                caller.device(input.node()));
        entry.controls(input.node());
      }
      if (slot >= first) {
        copy.bind(standIns[slot - first], input);
        names[standIns[slot - first]] = name;
      }
    }
    if (entry.hasInputs()) {
      gate = edit.add(call, "input", entry).node();
    }
  }

  private void copyNode(int node) {
    // At the top level, TensorFlow refuses recorded shapes that have gone stale.
    NodeSpec spec = copy.specOf(node).without(Attrs.OUTPUT_SHAPES);
    // Such a node must not get its first control input, so its arguments wait for the gate instead.
    boolean gatesArguments = gate != Body.NONE && Lowering.gainsControlInputs(callee, node);
    boolean behindGate = gatesArguments;
    for (int slot = 0; slot < callee.inputCount(node); slot++) {
      Output input = callee.input(node, slot);
      boolean fromNode = callee.isNode(input.node());
      if (input.port() == Body.CONTROL) {
        spec.controls(fromNode ? new int[] {copy.translate(input).node()} : new int[0]);
      } else if (gatesArguments && !fromNode && !isHandleThatNeedNotWait(node, input)) {
        NodeSpec waiting =
            gated(NodeSpec.identity(copy.translate(input), callee.outputType(input)));
        spec.inputs(List.of(edit.addNamed(edit.reserveName(names[node] + "/input"), waiting, "")));
      } else {
        spec.inputs(List.of(copy.translate(input)));
      }
      // A nested call may be lowered in its turn, and then only its control inputs hold it all up.
      behindGate |=
          fromNode && (input.port() == Body.CONTROL || !Lowering.isLowerable(callee, node));
    }
    copy.bind(
        node, edit.addNamed(names[node], colocate(node, behindGate ? spec : gated(spec)), ""));
  }

  /**
   * Behind an Identity, a handle has no shape for Python, which then drops the variable's gradient
   * through a loop or a conditional. There the predicate, or any loop variable, holds up the rest.
   */
  private boolean isHandleThatNeedNotWait(int node, Output input) {
    return callee.outputType(input) == DataType.DT_RESOURCE
        && callee.callee(node) == null
        && callee.dataInputs(node).stream()
            .anyMatch(other -> callee.outputType(other) != DataType.DT_RESOURCE);
  }

  private NodeSpec gated(NodeSpec spec) {
    return gate == Body.NONE ? spec : spec.controls(gate);
  }

  /**
   * An argument's producer may be on any device, so a node that names its own does not follow it.
   */
  private NodeSpec colocate(int node, NodeSpec spec) {
    List<String> groups = new ArrayList<>();
    for (String name : callee.attrs(node).colocatedWith()) {
      int target = callee.find(name);
      if (target != Body.NONE && (callee.isNode(target) || callee.deviceId(node) == 0)) {
        groups.add("loc:@" + names[target]);
      }
    }
    return groups.isEmpty()
        ? spec.without(Attrs.COLOCATION)
        : spec.attr(Attrs.COLOCATION, AttrValues.strings(groups));
  }

  /**
   * The call's name stays, on a node that gives what callers, or else its readers, take from it.
   */
  private void replaceCall() {
    List<Output> outputs = copy.results();
    boolean fetched = rewriter.graph().protection().isProtected(caller, call);
    boolean awaited = caller.isUsed(call, Body.CONTROL);
    if (results.length == 1 && !awaited && (!fetched || callee.controlResults().length == 0)) {
      edit.redefine(call, output(0, outputs));
      return;
    }
    BitSet read = new BitSet();
    for (int use = caller.firstUse(call); use != Body.NONE; use = caller.nextUse(use)) {
      if (caller.usePort(use) != Body.CONTROL) {
        read.set(caller.usePort(use));
      }
    }
    for (int port = 0; port < results.length; port++) {
      if (read.get(port)) {
        edit.moveReaders(
            new Output(call, port), edit.add(call, "output_" + port, output(port, outputs)));
      }
    }
    if (!fetched || results.length == 0) {
      edit.redefine(call, finished(NodeSpec.of("NoOp")));
      return;
    }
    if (awaited) {
      Output done = edit.add(call, "done", finished(NodeSpec.of("NoOp")));
      edit.moveReaders(new Output(call, Body.CONTROL), new Output(done.node(), Body.CONTROL));
    }
    List<DataType> types =
        IntStream.range(0, results.length).mapToObj(port -> caller.outputType(call, port)).toList();
    NodeSpec all =
        results.length == 1
            ? NodeSpec.identity(outputs.get(0), types.get(0))
            : NodeSpec.of("IdentityN").inputs(outputs).attr("T", AttrValues.types(types));
    edit.redefine(call, finished(all));
  }

  private NodeSpec output(int port, List<Output> outputs) {
    NodeSpec spec = NodeSpec.identity(outputs.get(port), caller.outputType(call, port));
    return callee.isNode(callee.inputNode(results[port], 0)) ? spec : gated(spec);
  }

  /** Makes a node wait for what a control edge from the lowered call waits for. */
  private NodeSpec finished(NodeSpec spec) {
    spec.controls(copy.controlResults());
    if (!caller.op(call).isRegistered()) {
      List<Output> results = copy.results();
      for (int port = 0; port < results.size(); port++) {
        Output result = results.get(port);
        spec.controls(
            edit.add(
                    call,
                    "result_" + port,
                    NodeSpec.identity(result, caller.outputType(call, port)))
                .node());
      }
    }
    return gated(spec);
  }
}
