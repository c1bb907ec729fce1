package dev.graphmill.io.mlir;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Ports;
import dev.graphmill.graph.Verifier;
import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.TensorShapeProto;

/**
 * Writes one body as a {@code tf_executor.graph}. The results of node n are {@code %n#0} and on.
 * Outside an island of several ops they are results of {@code %islandN}, named after its first
 * node.
 */
final class MlirGraph {
  static final String CONTROL = "!tf_executor.control";

  private static final String TOKEN = "!tf_executor.token";
  private static final OpSet FUNCTIONAL = Ops.IF.union(Ops.CASE, Ops.WHILE);

  /** A value and its type. */
  record Value(String name, String type) {}

  private final Body body;
  private final StringBuilder out;
  private final MlirAttributes attributes;

  /** Tensors that are arguments of the enclosing MLIR function. */
  private final Map<Output, Value> arguments = new LinkedHashMap<>();

  private final Map<Output, String> types = new HashMap<>();
  private final Map<Integer, Boolean> gathering = new HashMap<>();

  /** The nodes that arguments stand for. */
  private final BitSet leftOut = new BitSet();

  /**
   * What leaves the islands of several ops that have been written. Each node's token is there too.
   */
  private final Map<Output, Value> exported = new HashMap<>();

  private final boolean fromMlir;

  MlirGraph(Body body, StringBuilder out, MlirAttributes attributes, boolean fromMlir) {
    this.body = body;
    this.out = out;
    this.attributes = attributes;
    this.fromMlir = fromMlir;
    requireWritable(body);
  }

  static void requireWritable(Body body) {
    Verifier.verify(body);
    for (int node : body.nodes()) {
      if (body.op(node).signature() == null) {
        throw new GraphException(
            ErrorCode.UNKNOWN_OP,
            "MLIR export needs the outputs of the op "
                + body.opName(node)
                + " of node "
                + body.describe(node));
      }
      long backEdges =
          body.dataInputs(node).stream()
              .filter(input -> body.isBackEdge(input.node(), node))
              .count();
      if (backEdges > 1) {
        throw new GraphException(
            ErrorCode.INVALID_FRAMES,
            "The Merge " + body.describe(node) + " has more than one NextIteration input");
      }
    }
  }

  /** Makes a tensor the next argument. A placeholder's node is then left out. */
  Value bind(Output tensor) {
    int node = placeholderOf(tensor);
    Attrs attrs = body.attrs(node);
    TensorShapeProto shape = attrs.value("shape").getShape();
    // Old graphs write an empty shape where they know none.
    boolean ranked =
        body.is(node, Ops.PLACEHOLDER)
            && (shape.getDimCount() > 0 || (fromMlir && attrs.has("shape")));
    String type =
        ranked ? MlirTypes.tensor(shape, element(tensor)) : MlirTypes.unranked(element(tensor));
    return arguments.computeIfAbsent(tensor, unused -> new Value("%arg" + arguments.size(), type));
  }

  /** Inputs that are ports of one name were read as an IdentityN of placeholders. */
  private int placeholderOf(Output tensor) {
    return gathersInputs(tensor.node())
        ? body.inputNode(tensor.node(), tensor.port())
        : tensor.node();
  }

  private boolean gathersInputs(int node) {
    return fromMlir
        && body.opName(node).equals("IdentityN")
        && body.function() == null
        && gathering.computeIfAbsent(node, this::readsOnlyOwnPlaceholders);
  }

  private boolean readsOnlyOwnPlaceholders(int node) {
    return !body.hasControlInputs(node)
        && body.dataInputs(node).stream()
            .distinct()
            .allMatch(
                input ->
                    body.is(input.node(), Ops.PLACEHOLDER)
                        && body.consumers(input.node()).length == 1
                        && !arguments.containsKey(input));
  }

  /** What an argument keeps of the placeholder that it was read as. */
  Map<String, AttrValue> attrsOfArgument(Output tensor) {
    int node = placeholderOf(tensor);
    Map<String, AttrValue> kept = new HashMap<>();
    if (fromMlir && body.is(node, Ops.PLACEHOLDER)) {
      Attrs attrs = body.attrs(node);
      attrs.names().stream()
          .filter(name -> name.startsWith("_"))
          .forEach(name -> kept.put(name, attrs.value(name)));
      if (!body.device(node).isEmpty()) {
        kept.put("device", AttrValues.of(body.device(node)));
      }
    }
    return kept;
  }

  Value value(Output tensor) {
    Value known = arguments.getOrDefault(tensor, exported.get(tensor));
    return known != null
        ? known
        : new Value("%" + tensor.node() + "#" + tensor.port(), type(tensor));
  }

  /** A node that became an argument has no token, as there is nothing to wait for. */
  private List<Value> controls(IntStream nodes) {
    return nodes
        .distinct()
        .filter(this::isWritten)
        .mapToObj(
            node ->
                exported.getOrDefault(
                    new Output(node, Body.CONTROL),
                    new Value("%" + node + "#" + (resultCount(node) - 1), CONTROL)))
        .toList();
  }

  /**
   * Writes the graph, which fetches these tensors and runs these nodes, and returns its results.
   */
  void write(List<Output> results, int[] targets, Islands islands) {
    leaveOutArguments(results);
    out.append("    ").append(results.isEmpty() ? "" : "%graph:" + results.size() + " = ");
    out.append("tf_executor.graph {\n");
    // A value must be defined before its use, so each back edge is split into a source and a sink.
    for (int node : body.nodesWithOp(Ops.NEXT_ITERATION)) {
      out.append("      %" + node + ":3 = \"tf_executor.NextIteration.Source\"() ");
      finish(node, List.of(), List.of(type(Output.of(node)), TOKEN, CONTROL));
    }
    Set<Output> returned = new HashSet<>(results);
    for (List<Integer> group : groups(results, targets, islands)) {
      if (group.size() == 1) {
        writeNode(group.get(0));
      } else {
        writeIsland(group, returned);
      }
    }
    List<Value> tensors = results.stream().map(this::value).toList();
    List<Value> fetched =
        Stream.concat(tensors.stream(), controls(IntStream.of(targets)).stream()).toList();
    out.append("      tf_executor.fetch");
    out.append(fetched.isEmpty() ? "" : " " + names(fetched) + " : " + types(fetched))
        .append("\n    }\n    return");
    for (int index = 0; index < results.size(); index++) {
      out.append(index == 0 ? " " : ", ").append("%graph#" + index);
    }
    out.append(results.isEmpty() ? "" : " : " + types(tensors)).append('\n');
  }

  private void leaveOutArguments(List<Output> results) {
    Set<Output> returned = new HashSet<>(results);
    for (int node : arguments.keySet().stream().mapToInt(Output::node).distinct().toArray()) {
      if (body.is(node, Ops.PLACEHOLDER)) {
        leftOut.set(node);
      } else if (gathersInputs(node)
          && usedOutside(List.of(node), returned).stream().allMatch(arguments::containsKey)) {
        leftOut.set(node);
        body.dataInputs(node).stream()
            .filter(input -> !returned.contains(input))
            .forEach(input -> leftOut.set(input.node()));
      }
    }
  }

  private List<List<Integer>> groups(List<Output> results, int[] targets, Islands islands) {
    if (islands == Islands.SINGLE) {
      return IntStream.of(body.topologicalOrder())
          .filter(this::isWritten)
          .mapToObj(List::of)
          .toList();
    }
    IntStream computed =
        results.stream().filter(result -> !arguments.containsKey(result)).mapToInt(Output::node);
    return IslandPlan.of(
        body,
        this::isWritten,
        arguments::containsKey,
        IntStream.concat(computed, IntStream.of(targets)).toArray());
  }

  /** The tensors of these nodes that are returned, or read by another node. */
  private SortedSet<Output> usedOutside(List<Integer> nodes, Set<Output> returned) {
    Set<Integer> inside = new HashSet<>(nodes);
    SortedSet<Output> used =
        new TreeSet<>(Comparator.comparingInt(Output::node).thenComparingInt(Output::port));
    for (int node : nodes) {
      for (int use = body.firstUse(node); use != Body.NONE; use = body.nextUse(use)) {
        if (body.usePort(use) != Body.CONTROL && !inside.contains(body.useConsumer(use))) {
          used.add(new Output(node, body.usePort(use)));
        }
      }
      IntStream.range(0, body.outputCount(node))
          .mapToObj(port -> new Output(node, port))
          .filter(returned::contains)
          .forEach(used::add);
    }
    return used;
  }

  /** The control edges within the island are left to the order of its ops. */
  private void writeIsland(List<Integer> nodes, Set<Output> returned) {
    Set<Integer> inside = new HashSet<>(nodes);
    List<Output> leaving =
        usedOutside(nodes, returned).stream()
            .filter(tensor -> !arguments.containsKey(tensor))
            .toList();
    IntStream awaited =
        nodes.stream()
            .flatMapToInt(node -> IntStream.of(body.controlInputs(node)))
            .filter(node -> !inside.contains(node));
    String name = "%island" + nodes.get(0);
    out.append("      " + name + ":" + (leaving.size() + 1) + " = ");
    startIsland(controls(awaited));
    out.append(" {\n");
    for (int node : nodes) {
      out.append("        ")
          .append(
              body.outputCount(node) == 0 ? "" : "%" + node + ":" + body.outputCount(node) + " = ");
      writeOp(node);
    }
    List<Value> yielded = leaving.stream().map(this::value).toList();
    out.append("        tf_executor.yield")
        .append(yielded.isEmpty() ? "" : " " + names(yielded) + " : " + types(yielded));
    out.append("\n      }\n");
    for (int index = 0; index < leaving.size(); index++) {
      exported.put(leaving.get(index), new Value(name + "#" + index, yielded.get(index).type()));
    }
    Value token = new Value(name + "#" + leaving.size(), CONTROL);
    nodes.forEach(node -> exported.put(new Output(node, Body.CONTROL), token));
  }

  private void startIsland(List<Value> controls) {
    out.append("tf_executor.island")
        .append(controls.isEmpty() ? "" : "(" + names(controls.stream().distinct().toList()) + ")");
  }

  private boolean isWritten(int node) {
    return body.isNode(node) && !leftOut.get(node);
  }

  private int resultCount(int node) {
    return body.is(node, Ops.NEXT_ITERATION) ? 3 : body.outputCount(node) + 1;
  }

  private void writeNode(int node) {
    List<Value> controls = controls(IntStream.of(body.controlInputs(node)));
    out.append("      ");
    if (!body.is(node, Ops.NEXT_ITERATION)) {
      out.append("%" + node + ":" + resultCount(node) + " = ");
    }
    if (!body.is(node, Ops.V1_CONTROL_FLOW)) {
      startIsland(controls);
      out.append(" wraps ");
      writeOp(node);
      return;
    }
    List<Value> operands = new ArrayList<>(operands(node));
    operands.addAll(controls);
    if (body.is(node, Ops.NEXT_ITERATION)) {
      operands.add(0, new Value("%" + node + "#1", TOKEN));
      writeOp("tf_executor.NextIteration.Sink", node, operands, List.of());
    } else {
      List<String> results = Stream.concat(resultTypes(node).stream(), Stream.of(CONTROL)).toList();
      writeOp(
          "tf_executor." + body.opName(node).replaceFirst("^(Ref|_Xla)", ""),
          node,
          operands,
          results);
    }
  }

  private List<Value> operands(int node) {
    return body.dataInputs(node).stream().map(this::value).toList();
  }

  private List<String> resultTypes(int node) {
    return IntStream.range(0, body.outputCount(node))
        .mapToObj(port -> type(new Output(node, port)))
        .toList();
  }

  private void writeOp(int node) {
    writeOp("tf." + opName(node), node, operands(node), resultTypes(node));
  }

  private void writeOp(String name, int node, List<Value> operands, List<String> results) {
    Deadline.check();
    out.append(MlirAttributes.quote(name)).append('(').append(names(operands)).append(") ");
    finish(node, operands, results);
  }

  private String opName(int node) {
    if (!body.op(node).isRegistered()) {
      return "LegacyCall";
    }
    return body.is(node, FUNCTIONAL)
        ? body.opName(node).replace("Stateless", "")
        : body.opName(node);
  }

  /** Writes the attributes, the signature and the location. */
  private void finish(int node, List<Value> operands, List<String> results) {
    Attrs attrs = body.attrs(node);
    OpDef def = requireNonNull(body.op(node).signature()).def();
    Set<String> names = new TreeSet<>(attrs.names());
    def.getAttrList().stream()
        .filter(OpDef.AttrDef::hasDefaultValue)
        .forEach(attr -> names.add(attr.getName()));
    Map<String, AttrValue> values = new HashMap<>();
    names.forEach(name -> flatten(name, attrs.value(name), values));
    Map<String, String> texts =
        new HashMap<>(Map.of("device", MlirAttributes.quote(body.device(node))));
    if (body.is(node, FUNCTIONAL)) {
      texts.put("is_stateless", String.valueOf(body.opName(node).startsWith("Stateless")));
    }
    if (!body.op(node).isRegistered()) {
      texts.put("f", attributes.symbol(body.opName(node)));
      values.putIfAbsent("_disable_call_shape_inference", AttrValues.of(false));
    }
    addSegments("operandSegmentSizes", def.getInputArgList(), attrs, texts);
    addSegments("resultSegmentSizes", def.getOutputArgList(), attrs, texts);
    attributes.dictionary(values, texts);
    out.append(" : (").append(types(operands)).append(") -> (").append(String.join(", ", results));
    out.append(") loc(").append(MlirAttributes.quote(body.name(node))).append(")\n");
  }

  /** A function's own attributes become attributes of the op, such as {@code f.key}. */
  private static void flatten(String name, AttrValue value, Map<String, AttrValue> values) {
    values.put(name, value.hasFunc() ? AttrValues.function(value.getFunc().getName()) : value);
    value.getFunc().getAttrMap().forEach((key, inner) -> flatten(name + "." + key, inner, values));
  }

  /** With several lists among its arguments, an op must say where each one ends. */
  private static void addSegments(
      String name, List<OpDef.ArgDef> args, Attrs attrs, Map<String, String> texts) {
    if (args.stream().filter(OpSignature::isList).count() > 1) {
      texts.put(
          name,
          args.stream()
              .map(arg -> "" + Ports.width(arg, attrs))
              .collect(Collectors.joining(", ", "array<i32: ", ">")));
    }
  }

  private String type(Output tensor) {
    String type = types.get(tensor);
    if (type == null) {
      type = resultType(tensor);
      types.put(tensor, type);
    }
    return type;
  }

  private String resultType(Output tensor) {
    Output at = tensor;
    // A source has exactly the type that its sink receives.
    while (body.is(at.node(), Ops.NEXT_ITERATION) && body.dataInputCount(at.node()) > 0) {
      at = body.input(at.node(), 0);
      if (arguments.containsKey(at)) {
        return value(at).type();
      }
    }
    Attrs attrs = body.attrs(at.node());
    return switch (body.opName(at.node())) {
      case "Const" ->
          MlirTypes.tensor(attrs.value("value").getTensor().getTensorShape(), element(at));
      case "LoopCond" -> "tensor<i1>";
      case "VarHandleOp" ->
          holding(
              "resource",
              MlirTypes.tensor(
                  attrs.value("shape").getShape(), MlirTypes.element(attrs.type("dtype"))));
      case "TensorListReserve", "EmptyTensorList" ->
          holding("variant", MlirTypes.unranked(MlirTypes.element(attrs.type("element_dtype"))));
      default ->
          body.is(at.node(), Ops.MERGE) && at.port() == 1
              ? "tensor<i32>"
              : MlirTypes.unranked(element(at));
    };
  }

  private static String holding(String handle, String contents) {
    return "tensor<!tf_type." + handle + "<" + contents + ">>";
  }

  private String element(Output tensor) {
    DataType type = body.outputType(tensor);
    if (!Types.isKnown(type)) {
      throw new GraphException(
          ErrorCode.UNKNOWN_OP,
          "MLIR export needs the type of node "
              + body.describe(tensor.node())
              + ", which has none");
    }
    return MlirTypes.element(type);
  }

  static String types(List<Value> values) {
    return values.stream().map(Value::type).collect(Collectors.joining(", "));
  }

  private static String names(List<Value> values) {
    return values.stream().map(Value::name).collect(Collectors.joining(", "));
  }
}
