package dev.graphmill.io.tflite;

import com.google.flatbuffers.ArrayReadWriteBuf;
import com.google.flatbuffers.FlexBuffers;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.Weight;
import dev.graphmill.io.layered.LayeredFormat;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.io.layered.LayeredModel.Concern;
import dev.graphmill.io.layered.LayeredModel.Layer;
import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.FactTable;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.tensorflow.proto.NodeDef;

/** A {@code .tflite} file. The constants here are the numbers of fields in its schema. */
public final class TfliteFormat implements LayeredFormat {
  private static final int MODEL_CODES = 1;
  private static final int MODEL_SUBGRAPHS = 2;
  private static final int MODEL_BUFFERS = 4;
  private static final int SUBGRAPH_TENSORS = 0;
  private static final int SUBGRAPH_INPUTS = 1;
  private static final int SUBGRAPH_OPERATORS = 3;
  private static final int SUBGRAPH_NAME = 4;
  private static final int CODE_SMALL_BUILTIN = 0;
  private static final int CODE_CUSTOM = 1;
  private static final int CODE_BUILTIN = 3;
  private static final int OPERATOR_CODE = 0;
  private static final int OPERATOR_INPUTS = 1;
  private static final int OPERATOR_OUTPUTS = 2;
  private static final int OPERATOR_OPTIONS = 4;
  private static final int OPERATOR_CUSTOM_OPTIONS = 5;
  private static final int OPERATOR_LARGE_OPTIONS = 9;
  private static final int BUFFER_DATA = 0;
  private static final int BUFFER_OFFSET = 1;

  private static final Span IDENTIFIER = Span.of("TFL3");
  private static final String FLEX = "Flex";

  /** Custom operators that ship with the interpreter, and only compute. */
  private static final Set<String> STOCK_CUSTOM =
      Set.of("TFLite_Detection_PostProcess", "AudioSpectrogram", "Mfcc", "NumericVerify");

  private static final Set<String> CARRY_PROGRAMS = Set.of("DELEGATE", "STABLEHLO_CUSTOM_CALL");

  /** By their codes. Only a TFLite file needs them. */
  private static final class Builtins {
    static final List<String> NAMES =
        FactTable.rows(TfliteFormat.class, "operators.tsv").stream().map(row -> row[0]).toList();
  }

  private record Code(String name, boolean builtin) {}

  @Override
  public boolean recognises(FileHead head) {
    return hasIdentifier(head.bytes());
  }

  private static boolean hasIdentifier(Span file) {
    return file.length() >= 8
        && IDENTIFIER.equals(new Span(file.data(), file.start() + 4, file.start() + 8));
  }

  @Override
  public boolean isPromisedBy(String fileName) {
    return fileName.endsWith(".tflite")
        || fileName.endsWith(".lite")
        || fileName.endsWith(".tflite.gz");
  }

  @Override
  public LayeredModel read(Span file, ModelSource source) {
    if (!hasIdentifier(file)) {
      throw new GraphException(
          ErrorCode.CORRUPT, "This is no TFLite model: it lacks the mark TFL3");
    }
    try {
      return read(FlatTable.root(file));
    } catch (RuntimeException e) {
      throw LayeredModel.damaged("TFLite model", e);
    }
  }

  private static LayeredModel read(FlatTable root) {
    LayeredModel model = new LayeredModel("tflite");
    List<Code> codes = root.tables(MODEL_CODES).stream().map(TfliteFormat::codeOf).toList();
    List<Span> buffers =
        root.tables(MODEL_BUFFERS).stream()
            .map(buffer -> buffer.bytes(BUFFER_DATA, BUFFER_OFFSET))
            .toList();
    List<FlatTable> subgraphs = root.tables(MODEL_SUBGRAPHS);
    if (subgraphs.isEmpty()) {
      throw new IllegalArgumentException("it has no subgraph");
    }
    Map<Integer, Weight> weightInBuffer = new HashMap<>();
    Map<Integer, Integer> hashOfBuffer = new HashMap<>();
    for (FlatTable subgraph : subgraphs) {
      Deadline.check();
      String parent = subgraph.text(SUBGRAPH_NAME);
      List<TfliteTensor> tensors =
          subgraph.tables(SUBGRAPH_TENSORS).stream().map(TfliteTensor::of).toList();
      ScaleCheck scales = new ScaleCheck();
      tensors.forEach(scales::addTensor);
      for (TfliteTensor tensor : tensors) {
        Span data = tensor.buffer() == 0 ? Span.EMPTY : buffers.get(tensor.buffer());
        model.structure.add(Arrays.hashCode(tensor.shape()));
        if (!tensor.isWeight(data)) {
          model.structure.add(
              hashOfBuffer.computeIfAbsent(tensor.buffer(), unused -> data.hashCode()));
        } else {
          // Equal weights share a buffer, and still count once each.
          model.weights.add(
              tensor.asWeight(
                  weightInBuffer.computeIfAbsent(tensor.buffer(), unused -> tensor.read(data))));
        }
      }
      TfliteWork work = new TfliteWork(at(tensors, subgraph.integers(SUBGRAPH_INPUTS)));
      for (FlatTable operator : subgraph.tables(SUBGRAPH_OPERATORS)) {
        Code code = codes.get(operator.int32(OPERATOR_CODE));
        List<TfliteTensor> outputs = at(tensors, operator.integers(OPERATOR_OUTPUTS));
        Layer layer =
            new Layer(parent, outputs.isEmpty() ? "" : outputs.get(0).name(), code.name());
        model.layers.add(layer);
        model.wiring.put(layer, wiringOf(operator, tensors, buffers));
        model.structure.add(code.name().hashCode());
        model.structure.add(Arrays.hashCode(operator.integers(OPERATOR_INPUTS)));
        model.structure.add(operator.hashOfScalars(OPERATOR_OPTIONS));
        model.structure.add(
            operator.bytes(OPERATOR_CUSTOM_OPTIONS, OPERATOR_LARGE_OPTIONS).hashCode());
        check(layer, code, operator, model);
        String builtin = code.builtin() ? code.name() : "CUSTOM";
        List<TfliteTensor> inputs = at(tensors, operator.integers(OPERATOR_INPUTS));
        work.add(builtin, inputs, outputs);
        scales.addOperator(builtin, inputs, outputs);
      }
      scales.noteIn(model);
      if (subgraph == subgraphs.get(0)) {
        model.multiplyAdds = work.ofOneRow();
      }
    }
    model.hasAllWeights = true;
    return model;
  }

  /** Constant inputs are shown as settings, and not as nodes. */
  private static LayeredModel.Wiring wiringOf(
      FlatTable operator, List<TfliteTensor> tensors, List<Span> buffers) {
    List<LayeredModel.Port> inputs = new ArrayList<>();
    Map<String, String> constants = new LinkedHashMap<>();
    for (long index : operator.integers(OPERATOR_INPUTS)) {
      TfliteTensor tensor = index == -1 ? null : tensors.get((int) index);
      if (tensor != null && tensor.buffer() != 0 && buffers.get(tensor.buffer()).length() > 0) {
        constants.put(tensor.name(), tensor.asPort(index).type());
      } else if (tensor != null) {
        inputs.add(tensor.asPort(index));
      }
    }
    List<LayeredModel.Port> outputs =
        Arrays.stream(operator.integers(OPERATOR_OUTPUTS))
            .filter(index -> index != -1)
            .mapToObj(index -> tensors.get((int) index).asPort(index))
            .toList();
    return new LayeredModel.Wiring(inputs, outputs, constants);
  }

  /** An index of -1 stands for an optional input that is left out. */
  private static List<TfliteTensor> at(List<TfliteTensor> tensors, long[] indices) {
    return Arrays.stream(indices)
        .mapToObj(index -> index == -1 ? TfliteTensor.ABSENT : tensors.get((int) index))
        .toList();
  }

  private static Code codeOf(FlatTable code) {
    int number = Math.max(code.int8(CODE_SMALL_BUILTIN), code.int32(CODE_BUILTIN));
    if (number >= Builtins.NAMES.size()) {
      return new Code("BUILTIN_" + number, false);
    }
    String name = Builtins.NAMES.get(number);
    return name.equals("CUSTOM") ? new Code(code.text(CODE_CUSTOM), false) : new Code(name, true);
  }

  private static void check(Layer layer, Code code, FlatTable operator, LayeredModel model) {
    if (!code.builtin() && code.name().startsWith(FLEX)) {
      // The op is named three times: by the operator, by its options, and by the node in those.
      Span options = operator.bytes(OPERATOR_CUSTOM_OPTIONS, OPERATOR_LARGE_OPTIONS);
      FlexBuffers.Vector parts =
          FlexBuffers.getRoot(new ArrayReadWriteBuf(options.toArray(), options.length()))
              .asVector();
      NodeDef node = Span.of(bytesOf(parts.get(1))).parse(NodeDef.parser());
      Stream.of(code.name().substring(FLEX.length()), parts.get(0).asString(), node.getOp())
          .filter(op -> !op.isEmpty())
          .distinct()
          .forEach(
              op ->
                  model.flexOps.add(
                      new LayeredModel.FlexOp(layer, node.toBuilder().setOp(op).build())));
    } else if (code.builtin()
        ? CARRY_PROGRAMS.contains(code.name())
        : !STOCK_CUSTOM.contains(code.name())) {
      model.note(
          Concern.CUSTOM_OPERATOR,
          layer,
          "The operator " + code.name() + " runs code that no rule has checked");
    }
  }

  private static byte[] bytesOf(FlexBuffers.Reference text) {
    ByteBuffer data = text.asBlob().data();
    byte[] bytes = new byte[data.remaining()];
    data.get(bytes);
    return bytes;
  }
}
