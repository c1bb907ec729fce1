package dev.graphmill.graph;

import java.util.List;
import java.util.stream.IntStream;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.NodeDef;

/** What a new function is to be. Its methods return references, as its nodes spell them. */
public final class FunctionSpec {
  private final FunctionDef.Builder function = FunctionDef.newBuilder();

  public FunctionSpec(String name) {
    function.getSignatureBuilder().setName(name);
  }

  public String argument(String name, DataType type) {
    function.getSignatureBuilder().addInputArgBuilder().setName(name).setType(type);
    return name;
  }

  /** One argument per type, numbered after a prefix. */
  public List<String> arguments(String prefix, List<DataType> types) {
    return IntStream.range(0, types.size())
        .mapToObj(i -> argument(prefix + i, types.get(i)))
        .toList();
  }

  public NodeDef.Builder node(String name, String op, List<String> inputs) {
    return function.addNodeDefBuilder().setName(name).setOp(op).addAllInput(inputs);
  }

  /** The tensors of one output argument of a node. */
  public static List<String> outputs(String node, String argument, int count) {
    return IntStream.range(0, count)
        .mapToObj(index -> node + ":" + argument + ":" + index)
        .toList();
  }

  public FunctionSpec returning(List<String> tensors, List<DataType> types) {
    for (int index = 0; index < tensors.size(); index++) {
      String name = "result" + index;
      function.getSignatureBuilder().addOutputArgBuilder().setName(name).setType(types.get(index));
      function.putRet(name, tensors.get(index));
    }
    return this;
  }

  /** Makes a node with side effects run even if no result needs it. */
  public FunctionSpec alwaysRunning(String node) {
    function.getSignatureBuilder().addControlOutput(node).setIsStateful(true);
    function.putControlRet(node, node);
    return this;
  }

  public FunctionDef build() {
    return function.build();
  }
}
