package dev.graphmill.facts.protect;

import com.google.protobuf.ByteString;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.MlirSource;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.Labelled;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireException;
import dev.graphmill.wire.WireReader;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SavedObjectGraphOuterClass.SavedObject;
import org.tensorflow.proto.SavedObjectGraphOuterClass.SavedObjectGraph;
import org.tensorflow.proto.TensorInfo;

/**
 * The names in a graph that something outside it relies on. A protected node keeps its name and its
 * values. A fed node is protected, and nothing is assumed about its values either.
 */
public final class Protection {
  /** Where the outputs came from, as {@code rewrites.protected_by} spells it. */
  public enum Basis implements Labelled {
    SIGNATURE,
    MANIFEST,
    GUESSED
  }

  private static final OpSet CHECKPOINT_OPS =
      OpSet.of("Save", "SaveSlices", "SaveV2", "Restore", "RestoreSlice", "RestoreV2");
  private static final Pattern PORT = Pattern.compile(":\\d+$");

  private final Graph graph;
  private final Body top;
  private final BitSet protectedNodes = new BitSet();
  private final BitSet fedNodes = new BitSet();
  private final BitSet declaredInputs = new BitSet();
  private final BitSet outputNodes = new BitSet();
  private final BitSet laterOutputsNamed = new BitSet();
  private final BitSet containerNodes = new BitSet();
  private final Set<String> functions = new HashSet<>();
  private final Map<String, BitSet> capturedByFunction = new HashMap<>();
  private final Basis basis;

  /**
   * Works out what is protected.
   *
   * @param keep patterns that each match part of a node's or a function's name
   * @throws GraphException if the graph lacks one of the endpoints
   */
  public Protection(ModelGraph model, Endpoints endpoints, List<Pattern> keep) {
    graph = model.graph();
    top = graph.top();
    MetaGraph meta = model.meta();
    if (meta != null) {
      protectContainer(meta);
    }
    MlirSource mlir = model.mlir();
    if (mlir != null) {
      mlir.inputs().forEach(name -> declareInput(resolve(name)));
      mlir.outputs().forEach(name -> fetch(resolve(name)));
      functions.addAll(mlir.exported());
    }
    containerNodes.or(protectedNodes);
    endpoints.inputs().forEach(name -> declareInput(require(name)));
    endpoints.outputs().forEach(name -> fetch(require(name)));
    basis = basisOf(model, endpoints);
    if (basis == Basis.GUESSED) {
      guess();
    }
    keep.forEach(this::keepMatching);
    if (top.nodeCount() == 0) {
      graph.functions().forEach(function -> functions.add(function.name())); // a pure library
    }
  }

  public static Basis basisOf(ModelGraph model, Endpoints endpoints) {
    if (!endpoints.outputs().isEmpty()) {
      return Basis.MANIFEST;
    }
    MetaGraph meta = model.meta();
    boolean declared =
        meta == null
            ? !Endpoints.NONE.orDeclaredBy(model).outputs().isEmpty()
            : (meta.signatures().keySet().stream().anyMatch(name -> !name.startsWith("__"))
                || meta.withoutGraph().hasObjectGraphDef());
    return declared ? Basis.SIGNATURE : Basis.GUESSED;
  }

  /** The node behind {@code n}, {@code n:1} or {@code ^n}; {@link Body#NONE} if there is none. */
  public static int nodeOf(Body body, String tensor) {
    int node = body.find(tensor);
    if (node == Body.NONE) {
      node =
          body.find(
              PORT.matcher(tensor.startsWith("^") ? tensor.substring(1) : tensor).replaceFirst(""));
    }
    return node;
  }

  public Basis basis() {
    return basis;
  }

  public boolean isProtected(Body body, int node) {
    if (body.function() == null) {
      return protectedNodes.get(node);
    }
    BitSet captured = capturedByFunction.get(body.functionName());
    return captured != null && captured.get(node);
  }

  public boolean isFed(Body body, int node) {
    return body.function() == null ? fedNodes.get(node) : isProtected(body, node);
  }

  /** Whether callers can do without the node's outputs after the first. */
  public boolean needsOnlyFirstOutput(Body body, int node) {
    return !isFed(body, node) && (body.function() != null || !laterOutputsNamed.get(node));
  }

  /** Stops treating a node as an input, because a pass has given it a value on request. */
  public void release(int node) {
    fedNodes.clear(node);
    protectedNodes.set(node, outputNodes.get(node) || containerNodes.get(node));
  }

  /** Protects the {@link ChosenNames}. Callers may fetch or feed those, as they may a kept name. */
  public void keepChosen(BitSet nodes) {
    nodes.stream()
        .filter(node -> top.isNode(node) && !protectedNodes.get(node))
        .forEach(this::declareInput);
  }

  /** The top-level nodes that callers fetch for answers: no saver, initializer or collection. */
  public int[] outputs() {
    return outputNodes.stream().toArray();
  }

  /** The inputs that the graph would compute if they were not fed: all but its placeholders. */
  public int[] computedInputs() {
    return declaredInputs.stream().filter(this::isComputed).toArray();
  }

  public boolean hasComputedInputs() {
    int node = declaredInputs.nextSetBit(0);
    while (node >= 0 && !isComputed(node)) {
      node = declaredInputs.nextSetBit(node + 1);
    }
    return node >= 0;
  }

  private boolean isComputed(int input) {
    return top.dataInputCount(input) > 0 && !top.is(input, Ops.PLACEHOLDER);
  }

  /** Every protected node of the top level. */
  public int[] nodes() {
    return protectedNodes.stream().toArray();
  }

  /** Whether the function has callers that we cannot see, so that its name and signature stay. */
  public boolean isProtected(GraphFunction function) {
    return functions.contains(function.name());
  }

  private void protectContainer(MetaGraph meta) {
    meta.signatures()
        .forEach(
            (name, signature) -> {
              forEachNode(signature.getInputsMap().values(), this::declareInput);
              forEachNode(
                  signature.getOutputsMap().values(),
                  name.startsWith("__") ? this::keep : this::fetch);
            });
    MetaGraphDef def = meta.withoutGraph();
    feedAllNamedIn(def.getSaverDef().toByteString());
    def.getAssetFileDefList()
        .forEach(asset -> feedAllNamedIn(asset.getTensorInfo().toByteString()));
    def.getCollectionDefMap().values().forEach(one -> feedAllNamedIn(one.toByteString()));
    functions.addAll(def.getMetaInfoDef().getFunctionAliasesMap().keySet());
    protectObjectGraph(def.getObjectGraphDef());
  }

  private void protectObjectGraph(SavedObjectGraph objects) {
    functions.addAll(objects.getConcreteFunctionsMap().keySet());
    for (SavedObject object : objects.getNodesList()) {
      functions.addAll(object.getFunction().getConcreteFunctionsList());
      functions.add(object.getBareConcreteFunction().getConcreteFunctionName());
      feed(top.find(object.getConstant().getOperation()));
      GraphFunction owner = graph.function(object.getCapturedTensor().getConcreteFunction());
      if (owner != null) {
        functions.add(owner.name());
        int node = nodeOf(owner.body(), object.getCapturedTensor().getName());
        if (node != Body.NONE) {
          capturedByFunction.computeIfAbsent(owner.name(), unused -> new BitSet()).set(node);
        }
      }
    }
  }

  private void forEachNode(Collection<TensorInfo> infos, IntConsumer action) {
    for (TensorInfo info : infos) {
      MetaGraph.tensorNames(info).forEach(name -> action.accept(resolve(name)));
    }
  }

  private void feedAllNamedIn(ByteString message) {
    feedAllNamedIn(Span.of(message.toByteArray()), 0);
  }

  /**
   * Collections hold messages of any type: variables, loop contexts, queue runners, and those of
   * other libraries. So every string at any depth that names a node protects it.
   */
  private void feedAllNamedIn(Span bytes, int depth) {
    if (bytes.length() == 0 || depth > Limits.NESTING) {
      return;
    }
    int node = bytes.length() > 4096 ? Body.NONE : nodeOf(top, bytes.text());
    if (node != Body.NONE) {
      // No loader feeds a table's handle, so what is known of its lookups still holds.
      if (top.opName(node).equals("HashTableV2")) {
        keep(node);
      } else {
        feed(node);
      }
      return;
    }
    try {
      WireReader reader = bytes.reader();
      while (reader.next()) {
        if (reader.wireType() == WireReader.BYTES) {
          feedAllNamedIn(reader.span(), depth + 1);
        }
      }
    } catch (WireException notAMessage) {
      // Plain text or data, which names no node.
    }
  }

  private void guess() {
    for (int node : top.nodes()) {
      if (top.is(node, Ops.PLACEHOLDER)) {
        feed(node);
      } else if (top.useCount(node) == 0) {
        fetch(node);
        laterOutputsNamed.set(node);
      }
      if (top.is(node, CHECKPOINT_OPS) && top.dataInputCount(node) > 0) {
        feed(top.inputNode(node, 0)); // an old saver's file name is a Const that callers feed
      }
    }
  }

  private void keepMatching(Pattern pattern) {
    for (int node : top.nodes()) {
      if (pattern.matcher(top.name(node)).find()) {
        declareInput(node);
      }
    }
    for (GraphFunction function : graph.functions()) {
      if (pattern.matcher(function.name()).find()) {
        functions.add(function.name());
      }
    }
  }

  private int resolve(String tensor) {
    int node = nodeOf(top, tensor);
    if (node != Body.NONE && PORT.matcher(tensor).find() && !tensor.endsWith(":0")) {
      laterOutputsNamed.set(node);
    }
    return node;
  }

  private int require(String name) {
    int node = resolve(name);
    if (node == Body.NONE) {
      throw new GraphException(
          ErrorCode.UNKNOWN_ENDPOINT, "The graph has no node for the tensor \"" + name + "\"");
    }
    Matcher port = PORT.matcher(name);
    int outputs = top.outputCount(node);
    if (top.find(name) == Body.NONE && port.find() && outputs != Body.NONE) {
      if (Double.parseDouble(port.group().substring(1)) >= Math.max(1, outputs)) {
        throw new GraphException(
            ErrorCode.UNKNOWN_ENDPOINT,
            "There is no tensor \"" + name + "\": the node has " + outputs + " outputs");
      }
    }
    return node;
  }

  private void keep(int node) {
    if (node != Body.NONE) {
      protectedNodes.set(node);
    }
  }

  private void fetch(int node) {
    if (node != Body.NONE) {
      protectedNodes.set(node);
      outputNodes.set(node);
    }
  }

  private void declareInput(int node) {
    if (node != Body.NONE) {
      declaredInputs.set(node);
      feed(node);
    }
  }

  private void feed(int node) {
    if (node != Body.NONE) {
      protectedNodes.set(node);
      fedNodes.set(node);
    }
  }
}
