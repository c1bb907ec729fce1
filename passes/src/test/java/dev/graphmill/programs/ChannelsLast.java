package dev.graphmill.programs;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.testing.GraphText;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/** Puts each top-level NCHW convolution or pool between Transposes, so that any CPU can run it. */
final class ChannelsLast {
  private static final Set<String> OPS =
      Set.of("Conv2D", "DepthwiseConv2dNative", "MaxPool", "AvgPool");
  private static final List<String> PER_AXIS =
      List.of("strides", "dilations", "ksize", "explicit_paddings");

  private ChannelsLast() {}

  static GraphDef of(GraphDef graph) {
    GraphDef.Builder result = graph.toBuilder().clearNode();
    for (NodeDef node : graph.getNodeList()) {
      if (OPS.contains(node.getOp())
          && AttrValues.of("NCHW").equals(node.getAttrMap().get("data_format"))) {
        NodeDef.Builder inner =
            node.toBuilder()
                .setName(node.getName() + "/nhwc")
                .setInput(0, node.getName() + "/image")
                .putAttr("data_format", AttrValues.of("NHWC"));
        PER_AXIS.stream()
            .filter(node::containsAttr)
            .forEach(name -> inner.putAttr(name, withChannelsLast(node.getAttrOrThrow(name))));
        AttrValue type = node.getAttrOrThrow("T");
        transpose(result, inner.getInput(0), node.getInput(0), type, "[0,2,3,1]");
        result.addNode(inner);
        transpose(result, node.getName(), inner.getName(), type, "[0,3,1,2]");
      } else {
        result.addNode(node);
      }
    }
    return result.build();
  }

  private static AttrValue withChannelsLast(AttrValue attr) {
    List<Long> numbers = new ArrayList<>(attr.getList().getIList());
    int perAxis = numbers.size() / 4;
    Collections.rotate(numbers.subList(perAxis, numbers.size()), -perAxis);
    return AttrValues.integers(numbers.stream().mapToLong(number -> number).toArray());
  }

  private static void transpose(
      GraphDef.Builder graph, String name, String input, AttrValue type, String order) {
    graph.addNode(
        GraphText.parse("c = Const(" + order + ")").getNode(0).toBuilder()
            .setName(name + "/order"));
    graph
        .addNodeBuilder()
        .setName(name)
        .setOp("Transpose")
        .addInput(input)
        .addInput(name + "/order")
        .putAttr("T", type);
  }
}
