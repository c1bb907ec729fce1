package dev.graphmill.passes.freeze;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.SaverDef;

/**
 * A saver of only the resource variables that were too large to freeze. It uses their keys in the
 * original checkpoint, so the model loads from that, or from a copy with nothing else in it.
 */
final class PartialSaver {
  private static final String SCOPE = "unfrozen_saver/";
  private static final String CPU = "/device:CPU:0";

  private PartialSaver() {}

  /** Whether a model's saver is one of these. */
  static boolean isSaverOf(MetaGraph meta) {
    return meta.withoutGraph().getSaverDef().getRestoreOpName().startsWith(SCOPE);
  }

  /** Adds the nodes to the top level. */
  static SaverDef add(Rewriter rewriter, SortedMap<Integer, String> keyOfVariable) {
    Body top = rewriter.body();
    List<Integer> variables = List.copyOf(keyOfVariable.keySet());
    List<DataType> types = variables.stream().map(node -> top.attrs(node).type("dtype")).toList();
    Output file =
        add(
            rewriter,
            "filename",
            NodeSpec.constant(Tensor.ofStrings(new long[0], "model".getBytes(UTF_8))));
    Output keys = add(rewriter, "keys", texts(List.copyOf(keyOfVariable.values())));
    Output slices = add(rewriter, "slices", texts(Collections.nCopies(variables.size(), "")));
    Output stored =
        add(
            rewriter,
            "stored",
            NodeSpec.of("RestoreV2", file, keys, slices).attr("dtypes", AttrValues.types(types)));
    NodeSpec restoreAll = NodeSpec.of("NoOp");
    NodeSpec save =
        NodeSpec.of("SaveV2", file, keys, slices).attr("dtypes", AttrValues.types(types));
    for (int index = 0; index < variables.size(); index++) {
      Output variable = Output.of(variables.get(index));
      String device = top.device(variable.node());
      NodeSpec assign =
          NodeSpec.of("AssignVariableOp", variable, new Output(stored.node(), index))
              .attr("dtype", types.get(index));
      NodeSpec read = NodeSpec.of("ReadVariableOp", variable).attr("dtype", types.get(index));
      restoreAll.controls(add(rewriter, "assign", assign.device(device)).node());
      save.inputs(List.of(add(rewriter, "read", read.device(device))));
    }
    NodeSpec saved =
        NodeSpec.identity(file, DataType.DT_STRING).controls(add(rewriter, "save", save).node());
    return SaverDef.newBuilder()
        .setFilenameTensorName(top.name(file.node()) + ":0")
        .setSaveTensorName(top.name(add(rewriter, "saved", saved).node()) + ":0")
        .setRestoreOpName(top.name(add(rewriter, "restore", restoreAll).node()))
        .setVersion(SaverDef.CheckpointFormatVersion.V2)
        .build();
  }

  private static Output add(Rewriter rewriter, String name, NodeSpec spec) {
    return Output.of(rewriter.addNamed(SCOPE + name, spec, CPU));
  }

  private static NodeSpec texts(List<String> texts) {
    byte[][] values = texts.stream().map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new);
    return NodeSpec.constant(Tensor.ofStrings(new long[] {values.length}, values));
  }
}
