package dev.graphmill.programs;

import dev.graphmill.graph.AttrValues;
import java.util.ArrayList;
import java.util.List;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/** A program whose Assert and CheckNumerics nodes cannot fail, with all its edges as they were. */
final class WithoutChecks {
  private WithoutChecks() {}

  static GraphDef of(GraphDef graph) {
    GraphDef.Builder copy =
        graph.toBuilder().clearNode().addAllNode(of(graph.getNodeList(), false));
    for (FunctionDef.Builder function : copy.getLibraryBuilder().getFunctionBuilderList()) {
      List<NodeDef> nodes = of(function.getNodeDefList(), true);
      function.clearNodeDef().addAllNodeDef(nodes);
    }
    return copy.build();
  }

  private static List<NodeDef> of(List<NodeDef> nodes, boolean inFunction) {
    List<NodeDef> result = new ArrayList<>();
    for (NodeDef node : nodes) {
      NodeDef.Builder copy = node.toBuilder();
      if (node.getOp().equals("CheckNumerics")) {
        copy.setOp("Identity").removeAttr("message");
      } else if (node.getOp().equals("Assert")) {
        String name = node.getName() + "_holds";
        result.add(
            NodeDef.newBuilder()
                .setName(name)
                .setOp("Equal")
                .addInput(node.getInput(0))
                .addInput(node.getInput(0))
                .putAttr("T", AttrValues.of(DataType.DT_BOOL))
                .build());
        copy.setInput(0, inFunction ? name + ":z:0" : name);
      }
      result.add(copy.build());
    }
    return result;
  }
}
