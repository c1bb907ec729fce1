package dev.graphmill.functions;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.rewrite.Rewriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.tensorflow.proto.DataType;

/**
 * Copies one body over one call. A call starts when all of its inputs are there, is dead if any is,
 * and ends when its results and side effects are done. One IdentityN at each end keeps that.
 */
final class Inliner {
  private final Rewriter rewriter;
  private final Body caller;
  private final int call;
  private final Body callee;
  private final int[] copies;
  private final Map<Integer, Output> arguments = new HashMap<>();
  private int gate = Body.NONE;

  Inliner(Rewriter rewriter, int call, Body callee) {
    this.rewriter = rewriter;
    this.caller = rewriter.body();
    this.call = call;
    this.callee = callee;
    this.copies = new int[callee.size()];
  }

  /** Returns the index of each of the callee's nodes in the caller. */
  int[] inline() {
    bindArguments();
    for (int node : callee.topologicalOrder()) {
      if (callee.isNode(node)) {
        copy(node);
      }
    }
    Arrays.stream(callee.nodes()).forEach(this::renameColocation);
    List<Output> results =
        Arrays.stream(callee.results())
            .mapToObj(result -> translate(callee.input(result, 0)))
            .toList();
    NodeSpec exit = NodeSpec.forwarding(caller, results);
    Arrays.stream(callee.controlResults())
        .forEach(result -> dependOn(exit, callee.inputNode(result, 0)));
    if (gate != Body.NONE) {
      exit.controls(gate);
    }
    rewriter.redefine(call, exit);
    return copies;
  }

  private void bindArguments() {
    int[] standIns = callee.arguments();
    List<Output> gated = new ArrayList<>();
    Map<Integer, Integer> portOfArgument = new HashMap<>();
    for (int slot = 0; slot < standIns.length; slot++) {
      Output input = caller.input(call, slot);
      arguments.put(standIns[slot], input);
      // Handles on two devices could not pass through one node, and these are always there.
      boolean freeHandle =
          caller.inputCount(input.node()) == 0 && caller.outputType(input) == DataType.DT_RESOURCE;
      if (rewriter.matters(input.node()) && !freeHandle) {
        portOfArgument.put(standIns[slot], gated.size());
        gated.add(input);
      }
    }
    if (!gated.isEmpty() || caller.hasControlInputs(call)) {
      NodeSpec entry = NodeSpec.forwarding(caller, gated).controls(caller.controlInputs(call));
      gate = rewriter.addNamed(caller.name(call) + "/input", entry, caller.device(call));
      portOfArgument.forEach((argument, port) -> arguments.put(argument, new Output(gate, port)));
    }
  }

  private void copy(int node) {
    // At the top level, TensorFlow refuses recorded shapes that have gone stale.
    NodeSpec spec = NodeSpec.copyOf(callee, node).without(Attrs.OUTPUT_SHAPES);
    if (callee.deviceId(node) == 0) {
      spec.device(caller.device(call));
    }
    boolean behindGate = gate == Body.NONE;
    for (int slot = 0; slot < callee.inputCount(node); slot++) {
      Output input = callee.input(node, slot);
      if (input.port() == Body.CONTROL) {
        dependOn(spec, input.node());
      } else {
        spec.inputs(List.of(translate(input)));
        behindGate |= translate(input).node() == gate;
      }
      behindGate |= callee.isNode(input.node());
    }
    if (!behindGate) {
      spec.controls(gate);
    }
    String name = callee.name(node);
    copies[node] =
        rewriter.addNamed(
            caller.find(name) == Body.NONE ? name : caller.name(call) + "/" + name, spec, "");
  }

  /** Waiting for an argument is waiting for the gate, which every node does. */
  private void dependOn(NodeSpec spec, int source) {
    if (callee.isNode(source)) {
      spec.controls(copies[source]);
    }
  }

  private Output translate(Output tensor) {
    Output argument = arguments.get(tensor.node());
    return argument != null ? argument : new Output(copies[tensor.node()], tensor.port());
  }

  private void renameColocation(int node) {
    List<String> group = callee.attrs(node).colocatedWith();
    List<String> renamed = new ArrayList<>();
    for (String name : group) {
      int target = callee.find(name);
      if (target != Body.NONE) {
        renamed.add("loc:@" + caller.name(translate(Output.of(target)).node()));
      }
    }
    if (!renamed.isEmpty()) {
      rewriter.setAttr(copies[node], Attrs.COLOCATION, AttrValues.strings(renamed));
    } else {
      rewriter.removeAttr(copies[node], Attrs.COLOCATION);
    }
  }
}
