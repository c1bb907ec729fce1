package dev.graphmill.io.mlir.reader;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.io.mlir.syntax.Attribute;
import dev.graphmill.io.mlir.syntax.Operation;
import dev.graphmill.io.mlir.syntax.Region;
import dev.graphmill.io.mlir.syntax.Value;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.wire.WireWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * Makes the top level of the entry function. Its arguments become placeholders, and the nodes that
 * give its results take the names in {@code tf.entry_function}.
 */
final class EntryFunction {
  static final String ATTRIBUTE = "tf.entry_function";

  private static final Pattern WITH_PORT = Pattern.compile("(?s)(.+):(\\d{1,9})");

  /** A tensor as {@code tf.entry_function} names it. The node is empty if it has no name. */
  private record Named(String node, int port, Value value) {}

  private final ModuleReader module;
  private final DraftBody body;
  private final WireWriter nodes;
  private final Map<String, DraftNode> inputNodes = new HashMap<>();

  /** Evaluated once the nodes have their names. */
  private final List<Supplier<String>> inputs = new ArrayList<>();

  private final List<Supplier<String>> outputs = new ArrayList<>();

  /** The function is null if the module has none. Loose operations stand outside any function. */
  EntryFunction(ModuleReader module, @Nullable Operation function, List<Operation> loose) {
    this.module = module;
    this.body = new DraftBody(module, false);
    if (!loose.isEmpty()) {
      new BodyReader(module, body, value -> null, "", false)
          .read(new Region(List.of(), loose, 1), loose.get(0));
    }
    if (function != null) {
      read(function);
    }
    this.nodes = body.finish();
  }

  WireWriter nodes() {
    return nodes;
  }

  List<String> inputs() {
    return inputs.stream().map(Supplier::get).toList();
  }

  /** The tensors, and then the nodes that are only run, as {@code ^name}. */
  List<String> outputs() {
    return outputs.stream().map(Supplier::get).toList();
  }

  private void read(Operation function) {
    Region region = function.regions().get(0);
    BodyReader reader =
        new BodyReader(module, body, value -> null, "", !names(function, "inputs").isEmpty());
    List<Named> arguments = named(function, "inputs", region.arguments());
    bindInputs(function, arguments, reader);
    List<Value> returned = reader.read(region, function);
    List<String> targets = names(function, "control_outputs");
    // A call runs all side effects, but a session only what its fetches wait for.
    List<Waits> mustRun = new ArrayList<>(List.of(reader.lastEffects()));
    if (targets.size() < reader.targets.size()) {
      mustRun.addAll(reader.targets);
    }
    Waits effects = Waits.union(mustRun, body);
    List<Named> results = named(function, "outputs", returned);
    nameOutputs(function, results, reader, effects);
    nameTargets(targets, reader);
    // An input that is also an output cannot wait for anything.
    if (results.stream().allMatch(result -> inputNodes.containsKey(result.node()))) {
      Set<String> listed = new HashSet<>(targets);
      effects.nodes().stream()
          .filter(node -> !listed.contains(node.name))
          .forEach(node -> outputs.add(() -> "^" + node.name));
    }
  }

  private static List<String> names(Operation function, String key) {
    return function.dictionary(ATTRIBUTE).get(key) instanceof Attribute.Text list
        ? Arrays.stream(list.bytes().text().split(","))
            .map(String::strip)
            .filter(name -> !name.isEmpty())
            .toList()
        : List.of();
  }

  private List<Named> named(Operation function, String key, List<Value> values) {
    List<String> names = names(function, key);
    boolean fits = names.size() == values.size();
    if (!fits && !names.isEmpty()) {
      module.gap(
          function,
          "has " + values.size() + " " + key + ", but " + ATTRIBUTE + " names " + names.size());
    }
    List<Named> named = new ArrayList<>();
    for (int index = 0; index < values.size(); index++) {
      String name = fits ? names.get(index) : "";
      Matcher tensor = WITH_PORT.matcher(name);
      boolean hasPort = tensor.matches();
      named.add(
          new Named(
              hasPort ? tensor.group(1) : name,
              hasPort ? Integer.parseInt(tensor.group(2)) : 0,
              values.get(index)));
    }
    return named;
  }

  private static Map<String, List<Named>> byNode(List<Named> tensors) {
    Map<String, List<Named>> groups = new LinkedHashMap<>();
    for (Named tensor : tensors) {
      if (!tensor.node().isEmpty()) {
        groups.computeIfAbsent(tensor.node(), unused -> new ArrayList<>()).add(tensor);
      }
    }
    return groups;
  }

  private void bindInputs(Operation function, List<Named> arguments, BodyReader reader) {
    for (int index = 0; index < arguments.size(); index++) {
      Named argument = arguments.get(index);
      DraftNode placeholder = placeholder(function, index, argument.value());
      placeholder.wantedName =
          argument.node().isEmpty()
              ? placeholder.wantedName
              : argument.node() + "/port_" + argument.port();
      reader.bind(argument.value(), new DraftNode.Result(placeholder, 0));
    }
    byNode(arguments)
        .forEach(
            (name, ports) -> {
              // A placeholder has one output, so further ports need a node that passes them on.
              boolean single = ports.size() == 1 && ports.get(0).port() == 0;
              DraftNode node =
                  single
                      ? reader.resultOf(ports.get(0).value(), function).node()
                      : gather(function, ports, reader);
              claim(name, node);
              inputNodes.put(name, node);
              ports.forEach(
                  port -> reader.bind(port.value(), new DraftNode.Result(node, port.port())));
            });
    arguments.forEach(argument -> inputs.add(nameOf(reader.resultOf(argument.value(), function))));
    spellAsGiven(inputs, names(function, "inputs"));
  }

  private DraftNode placeholder(Operation function, int index, Value argument) {
    DraftNode node = body.add("Placeholder");
    node.wantedName = argument.name().isEmpty() ? "arg" + index : argument.name();
    module
        .argumentAttrs(function, index)
        .forEach(
            (key, value) -> {
              if (key.equals("device")) {
                node.device = value.getS().toStringUtf8();
              } else if (key.startsWith("_")) {
                node.attrs.put(key, value);
              }
            });
    DataType type = TensorTypes.dtype(argument.type());
    if (!Types.isKnown(type)) {
      module.gap(function, "takes a type which TensorFlow lacks");
    }
    node.attrs.put("dtype", AttrValues.of(Types.base(type)));
    node.attrs.put("shape", AttrValues.shape(TensorTypes.shape(argument.type().sizes())));
    return node;
  }

  /** A node that gives each tensor at its port. A port that has none repeats the first tensor. */
  private DraftNode gather(Operation function, List<Named> tensors, BodyReader reader) {
    int count = tensors.stream().mapToInt(Named::port).max().orElse(0) + 1;
    module.allowance.chargeItems(count);
    List<Value> values = new ArrayList<>(Collections.nCopies(count, tensors.get(0).value()));
    tensors.forEach(tensor -> values.set(tensor.port(), tensor.value()));
    for (Named tensor : tensors) {
      if (!isSame(
          reader.resultOf(values.get(tensor.port()), function),
          reader.resultOf(tensor.value(), function))) {
        module.gap(function, "gives one name to two tensors");
      }
    }
    DraftNode node = body.add(count == 1 ? "Identity" : "IdentityN");
    values.forEach(value -> node.addInput(reader.resultOf(value, function)));
    node.inputs.forEach(input -> input.after().addTo(node, body));
    List<DataType> types =
        values.stream().map(value -> Types.base(TensorTypes.dtype(value.type()))).toList();
    node.attrs.put("T", count == 1 ? AttrValues.of(types.get(0)) : AttrValues.types(types));
    return node;
  }

  private static boolean isSame(DraftNode.Result one, DraftNode.Result other) {
    return one.node() == other.node() && one.port() == other.port();
  }

  private void claim(String name, DraftNode node) {
    body.reserve(name);
    node.name = name;
  }

  private Supplier<String> nameOf(DraftNode.Result tensor) {
    return () -> body.reference(tensor);
  }

  /** Callers may tell "x" from "x:0". */
  private static void spellAsGiven(List<Supplier<String>> tensors, List<String> given) {
    if (given.size() == tensors.size()) {
      tensors.clear();
      given.forEach(name -> tensors.add(() -> name));
    }
  }

  private void nameOutputs(
      Operation function, List<Named> results, BodyReader reader, Waits effects) {
    Map<String, DraftNode> located = body.located(byNode(results).keySet());
    List<Map.Entry<String, List<Named>>> groups = new ArrayList<>(byNode(results).entrySet());
    // Of two outputs with one value, that which has the node's own name keeps the node.
    groups.sort(Comparator.comparing(group -> !located.containsKey(group.getKey())));
    for (Map.Entry<String, List<Named>> group : groups) {
      List<Named> ports = group.getValue();
      DraftNode node = reader.resultOf(ports.get(0).value(), function).node();
      boolean arePorts =
          ports.stream()
              .allMatch(
                  port ->
                      isSame(
                          reader.resultOf(port.value(), function),
                          new DraftNode.Result(node, port.port())));
      if (!inputNodes.containsKey(group.getKey())) {
        claim(
            group.getKey(),
            giving(function, ports, arePorts && node.name.isEmpty(), reader, effects));
      } else if (!arePorts || inputNodes.get(group.getKey()) != node) {
        module.gap(function, "gives one name to an input and to another tensor");
      }
    }
    for (Named result : results) {
      DraftNode.Result tensor = reader.resultOf(result.value(), function);
      if (result.node().isEmpty()) {
        DraftNode node = giving(function, List.of(result), true, reader, effects);
        tensor = node == tensor.node() ? tensor : new DraftNode.Result(node, 0);
      }
      outputs.add(nameOf(tensor));
    }
    spellAsGiven(outputs, names(function, "outputs"));
  }

  /**
   * The node to fetch for these tensors, which waits for the side effects: their own, if it can.
   */
  private DraftNode giving(
      Operation function, List<Named> tensors, boolean mayBeOwn, BodyReader reader, Waits effects) {
    DraftNode own = reader.resultOf(tensors.get(0).value(), function).node();
    List<Waits> all = new ArrayList<>(List.of(effects));
    tensors.forEach(tensor -> all.add(reader.resultOf(tensor.value(), function).after()));
    Waits waits = Waits.union(all, body);
    // An edge from a later node could close a cycle, and one into a loop's op would cross frames.
    boolean canWait =
        !own.is(Ops.V1_CONTROL_FLOW)
            && !own.is(Ops.PLACEHOLDER)
            && !inputNodes.containsKey(own.name)
            && waits.nodes().stream().allMatch(node -> node.index <= own.index);
    DraftNode node =
        mayBeOwn && (canWait || waits.areBefore(own)) ? own : gather(function, tensors, reader);
    waits.addTo(node, body);
    return node;
  }

  private void nameTargets(List<String> names, BodyReader reader) {
    Map<String, DraftNode> located = body.located(new HashSet<>(names));
    List<Waits> all = new ArrayList<>(reader.targets);
    all.add(reader.lastEffects());
    Waits everything = Waits.union(all, body);
    for (int index = 0; index < names.size(); index++) {
      String name = names.get(index);
      outputs.add(() -> "^" + name);
      if (!body.reserve(name)) {
        continue;
      }
      // The compiler may have merged or dropped the tokens, and then only a location tells the op.
      Waits waits = names.size() == reader.targets.size() ? reader.targets.get(index) : everything;
      DraftNode node = located.get(name);
      if (node == null && waits.nodes().size() == 1) {
        node = waits.nodes().get(0);
      }
      if (node == null || !node.name.isEmpty()) {
        node = body.add("NoOp");
        waits.addEachTo(node, body);
      }
      node.name = name;
    }
  }
}
