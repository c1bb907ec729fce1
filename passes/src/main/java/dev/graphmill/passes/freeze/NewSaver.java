package dev.graphmill.passes.freeze;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.io.checkpoint.StoredTensor;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.SaverDef;
import org.tensorflow.proto.TensorShapeProto;

/** The variables of a rewritten model, and the saver that restores them from its new checkpoint. */
final class NewSaver {
  private static final String SCOPE = "checkpoint/";
  private static final String CPU = "/device:CPU:0";

  /** A variable that holds a weight as its readers get it, and the key of its stored form. */
  record Variable(int handle, String name, String key, LargeWeight weight) {}

  private final Rewriter rewriter;
  private final Body top;
  private final List<Remains.Restored> state;
  private final Map<String, StoredTensor> tensors;
  private final Map<LargeWeight, Variable> variables = new LinkedHashMap<>();

  NewSaver(Rewriter rewriter, Remains remains) {
    this.rewriter = rewriter;
    this.top = rewriter.body();
    this.state = remains.restored();
    this.tensors = new LinkedHashMap<>(remains.tensors());
  }

  /** The handle of the weight's variable, which is made the first time. */
  Output handleOf(LargeWeight weight) {
    return Output.of(variables.computeIfAbsent(weight, this::addVariable).handle());
  }

  private Variable addVariable(LargeWeight weight) {
    // The key is the one that Python would give to a child of the root with this name.
    String name = "_weight_" + variables.size();
    String key = name + KeptObjects.ATTRIBUTES + KeptObjects.VARIABLE_VALUE;
    while (tensors.putIfAbsent(key, weight.stored()) != null) {
      name += "_";
      key = name + KeptObjects.ATTRIBUTES + KeptObjects.VARIABLE_VALUE;
    }
    NodeSpec spec =
        NodeSpec.of("VarHandleOp")
            .attr("dtype", weight.type())
            .attr("shape", AttrValues.shape(weight.shape()));
    int handle = rewriter.unreviewed().addNamed(SCOPE + name.substring(1), spec, "");
    rewriter.setAttr(handle, "shared_name", AttrValues.of(top.name(handle)));
    return new Variable(handle, name, key, weight);
  }

  Collection<Variable> variables() {
    return variables.values();
  }

  /** The entries of the new checkpoint. */
  Map<String, StoredTensor> tensors() {
    return tensors;
  }

  /** Adds the saver's nodes. Null if there is nothing to restore. */
  @Nullable SaverDef finish() {
    List<String> keys =
        Stream.concat(
                state.stream().flatMap(one -> one.keys().stream()),
                variables.values().stream().map(Variable::key))
            .toList();
    if (keys.isEmpty()) {
      return null;
    }
    List<DataType> types =
        keys.stream().map(key -> requireNonNull(tensors.get(key)).type()).toList();
    Output file = add("filename", text(new long[0], List.of("model")));
    List<Output> request =
        List.of(
            file,
            add("keys", text(new long[] {keys.size()}, keys)),
            add("slices", text(new long[] {keys.size()}, Collections.nCopies(keys.size(), ""))));
    int stored =
        add(
                "stored",
                NodeSpec.of("RestoreV2").inputs(request).attr("dtypes", AttrValues.types(types)))
            .node();
    Iterator<Output> values =
        IntStream.range(0, keys.size()).mapToObj(port -> new Output(stored, port)).iterator();
    NodeSpec restoreAll = NodeSpec.of("NoOp");
    for (Remains.Restored one : state) {
      restoreAll.controls(
          assign(one.op(), one.node(), one.keys().stream().map(key -> values.next()).toList()));
    }
    for (Variable one : variables.values()) {
      Output value = decoded(one, values.next());
      restoreAll.controls(assign("AssignVariableOp", one.handle(), List.of(value)));
    }
    // A checkpoint of weights that nothing writes would only be a copy.
    boolean canSave =
        !state.isEmpty()
            && variables.keySet().stream().allMatch(weight -> weight.decoder() == null);
    Output saved = canSave ? save(request, types) : refusal();
    return SaverDef.newBuilder()
        .setFilenameTensorName(top.name(file.node()) + ":0")
        .setSaveTensorName(top.name(saved.node()) + ":0")
        .setRestoreOpName(top.name(add("restore", restoreAll).node()))
        .setVersion(SaverDef.CheckpointFormatVersion.V2)
        .build();
  }

  /** A compressed weight is decoded once, here, and not in every step. */
  private Output decoded(Variable variable, Output stored) {
    LargeWeight weight = variable.weight();
    String decoder = weight.decoder();
    if (decoder == null) {
      return stored;
    }
    NodeSpec call =
        NodeSpec.of("PartitionedCall", stored)
            .attr("Tin", AttrValues.types(List.of(weight.stored().type())))
            .attr("Tout", AttrValues.types(List.of(weight.type())))
            .attr("f", AttrValues.function(decoder))
            .attr(Attrs.OUTPUT_SHAPES, AttrValues.shapes(List.of(weight.shape())));
    return rewriter.unreviewed().add(variable.handle(), "decoded", call);
  }

  private int assign(String op, int target, List<Output> values) {
    NodeSpec spec = NodeSpec.of(op, Output.of(target)).inputs(values);
    DataType first = top.outputType(values.get(0));
    switch (op) {
      case "AssignVariableOp" -> spec.attr("dtype", first);
      case "Assign" -> spec.attr("T", first).attr("validate_shape", false);
      default -> spec.attr("Tin", first).attr("Tout", top.outputType(values.get(1)));
    }
    return rewriter.unreviewed().addNamed(top.name(target) + "/restore", spec, top.device(target));
  }

  private List<Output> currentValues() {
    List<Output> values = new ArrayList<>();
    for (Remains.Restored one : state) {
      List<DataType> types =
          one.keys().stream().map(key -> requireNonNull(tensors.get(key)).type()).toList();
      Output target = Output.of(one.node());
      int node =
          switch (one.op()) {
            case "Assign" -> one.node();
            case "AssignVariableOp" -> read(one.node(), types.get(0));
            default ->
                rewriter
                    .unreviewed()
                    .add(
                        one.node(),
                        "entries",
                        NodeSpec.of(one.op().replace("Import", "Export"), target)
                            .attr("Tkeys", types.get(0))
                            .attr("Tvalues", types.get(1)))
                    .node();
          };
      IntStream.range(0, types.size()).forEach(port -> values.add(new Output(node, port)));
    }
    variables
        .values()
        .forEach(one -> values.add(Output.of(read(one.handle(), one.weight().type()))));
    return values;
  }

  private int read(int handle, DataType type) {
    return rewriter
        .unreviewed()
        .add(handle, "value", NodeSpec.of("ReadVariableOp", Output.of(handle)).attr("dtype", type))
        .node();
  }

  private Output save(List<Output> request, List<DataType> types) {
    Output save =
        add(
            "save",
            NodeSpec.of("SaveV2")
                .inputs(request)
                .inputs(currentValues())
                .attr("dtypes", AttrValues.types(types)));
    return add(
        "saved", NodeSpec.identity(request.get(0), DataType.DT_STRING).controls(save.node()));
  }

  /** Loaders want a way to save. This one fails, and TensorFlow's message gives the node's name. */
  private Output refusal() {
    return add(
        "save_the_original_model_instead",
        NodeSpec.of("Placeholder")
            .attr("dtype", DataType.DT_STRING)
            .attr("shape", AttrValues.shape(TensorShapeProto.getDefaultInstance())));
  }

  private Output add(String name, NodeSpec spec) {
    return Output.of(rewriter.unreviewed().addNamed(SCOPE + name, spec, CPU));
  }

  private static NodeSpec text(long[] shape, List<String> texts) {
    return NodeSpec.constant(
        Tensor.ofStrings(
            shape, texts.stream().map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new)));
  }
}
