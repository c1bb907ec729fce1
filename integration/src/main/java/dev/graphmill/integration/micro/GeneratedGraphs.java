package dev.graphmill.integration.micro;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/** Graphs of any size, each kind hard on another part of clustering. */
final class GeneratedGraphs {
  private static final AttrValue FLOAT = AttrValues.of(DataType.DT_FLOAT);
  private static final int LAYER_WIDTH = 50;

  private final GraphDef.Builder graph = GraphDef.newBuilder();
  private final Random random = new Random(0);

  private GeneratedGraphs() {}

  static GraphDef of(String kind, int nodes) {
    GeneratedGraphs generator = new GeneratedGraphs();
    String input = generator.add("Placeholder");
    switch (kind) {
      case "chain" -> generator.chain(input, nodes);
      case "layers" -> generator.layers(input, nodes);
      case "training" -> generator.training(input, nodes);
      case "loops" -> generator.loops(input, nodes);
      default -> throw new IllegalArgumentException("There is no kind of graph " + kind);
    }
    return generator.graph.build();
  }

  private void chain(String input, int nodes) {
    String last = input;
    while (graph.getNodeCount() < nodes) {
      last = add("Neg", last);
    }
  }

  /** Random wiring, where one node in twenty is never clustered: many refusals for cycles. */
  private void layers(String input, int nodes) {
    List<String> made = new ArrayList<>(Collections.nCopies(LAYER_WIDTH, input));
    Supplier<String> recent = () -> made.get(made.size() - 1 - random.nextInt(LAYER_WIDTH));
    while (graph.getNodeCount() < nodes) {
      boolean wall = random.nextInt(20) == 0;
      made.add(
          wall ? add("MatrixInverse", recent.get()) : add("AddV2", recent.get(), recent.get()));
    }
  }

  /** A forward and a backward sweep: long edges, a shared constant, and many variable updates. */
  private void training(String input, int nodes) {
    String rate = add("Const");
    last()
        .putAttr(
            "value",
            AttrValue.newBuilder()
                .setTensor(TensorProtos.toProto(Tensor.scalar(DataType.DT_FLOAT, 1)))
                .build());
    Deque<String> tape = new ArrayDeque<>();
    String value = input;
    for (int layer = 0; layer < nodes / 7; layer++) {
      String variable = add("VarHandleOp");
      value = add("MatMul", value, add("ReadVariableOp", variable));
      value = add(layer % 100 == 99 ? "MatrixInverse" : "Relu", value);
      tape.push(variable);
      tape.push(value);
    }
    while (!tape.isEmpty()) {
      value = add("ReluGrad", value, tape.pop());
      add("AssignSubVariableOp", tape.pop(), add("Mul", value, rate));
    }
  }

  /** One v1 loop after another. */
  private void loops(String input, int nodes) {
    String value = input;
    while (graph.getNodeCount() < nodes) {
      String enter = add("Enter", value);
      last().putAttr("frame_name", AttrValues.of(enter));
      String merge = add("Merge", enter);
      NodeDef.Builder mergeNode = last().putAttr("N", AttrValues.of(2));
      String branch = add("Switch", merge, add("LoopCond", add("Less", merge, merge)));
      String step = add("Neg", add("Exp", add("Neg", add("Exp", branch + ":1"))));
      mergeNode.addInput(add("NextIteration", step));
      value = add("Exit", branch);
    }
  }

  private String add(String op, String... inputs) {
    String name = "n" + graph.getNodeCount();
    boolean dtype = inputs.length == 0 || op.endsWith("VariableOp");
    NodeDef.Builder node =
        graph.addNodeBuilder().setName(name).setOp(op).addAllInput(List.of(inputs));
    if (!op.equals("LoopCond")) {
      node.putAttr(dtype ? "dtype" : "T", FLOAT);
    }
    return name;
  }

  private NodeDef.Builder last() {
    return graph.getNodeBuilder(graph.getNodeCount() - 1);
  }
}
