package dev.graphmill.io.mlir.reader;

import dev.graphmill.io.mlir.syntax.Operation;
import dev.graphmill.io.mlir.syntax.Region;
import dev.graphmill.io.mlir.syntax.Value;
import dev.graphmill.ops.Types;
import dev.graphmill.wire.WireWriter;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.OpDef;

/** A function of the library, made of an MLIR function or of a region. */
final class FunctionDraft {
  /** A FunctionDef without its nodes, and those as its fields. */
  record Written(FunctionDef.Builder header, WireWriter nodes) {}

  private final ModuleReader module;
  private final Operation owner;
  private final DraftBody body;
  private final BodyReader reader;
  private final List<Value> arguments;
  private final List<Value> returned;

  /** The values from outside that the regions of one op use, each with its place among them. */
  private final Map<Value, Integer> captures;

  private final Map<Value, DraftNode.Result> capturedHere = new HashMap<>();

  /** Reads the region. The captures are null for an MLIR function, which sees nothing outside. */
  FunctionDraft(
      ModuleReader module,
      Region region,
      Operation owner,
      @Nullable Map<Value, Integer> captures,
      String device) {
    this.module = module;
    this.owner = owner;
    this.body = new DraftBody(module, true);
    this.arguments = region.arguments();
    this.captures = captures == null ? Map.of() : captures;
    this.reader =
        new BodyReader(
            module, body, value -> captures == null ? null : capture(value), device, false);
    for (int index = 0; index < arguments.size(); index++) {
      reader.bind(arguments.get(index), argument(index));
    }
    this.returned = reader.read(region, owner);
    returned.forEach(value -> reader.resultOf(value, owner));
  }

  private static String argumentName(int index) {
    return "arg" + index;
  }

  static String resultName(int index) {
    return "result" + index;
  }

  private DraftNode.Result argument(int index) {
    DraftNode argument = body.add("");
    argument.name = argumentName(index);
    return new DraftNode.Result(argument, 0);
  }

  private DraftNode.@Nullable Result capture(Value value) {
    if (value.type().isControl()) {
      return null;
    }
    int place = captures.computeIfAbsent(value, unused -> captures.size());
    return capturedHere.computeIfAbsent(value, unused -> argument(arguments.size() + place));
  }

  List<Value> arguments() {
    return arguments;
  }

  List<Value> returned() {
    return returned;
  }

  boolean hasEffects() {
    return reader.hasEffects();
  }

  /** The function takes its own arguments, and then all that has been captured. */
  Written finish(String name, List<Value> results, boolean stateful) {
    FunctionDef.Builder function = FunctionDef.newBuilder();
    OpDef.Builder signature = function.getSignatureBuilder().setName(name).setIsStateful(stateful);
    module.allowance.chargeItems(captures.size());
    for (Value argument : Stream.concat(arguments.stream(), captures.keySet().stream()).toList()) {
      String argumentName = argumentName(signature.getInputArgCount());
      body.reserve(argumentName);
      signature.addInputArg(declare(argumentName, argument));
    }
    List<DraftNode.Result> tensors =
        results.stream().map(value -> reader.resultOf(value, owner)).toList();
    Set<Waits> mustRun = new LinkedHashSet<>(reader.targets);
    mustRun.add(reader.lastEffects());
    tensors.forEach(tensor -> mustRun.add(tensor.after()));
    WireWriter nodes = body.finish();
    for (int index = 0; index < results.size(); index++) {
      signature.addOutputArg(declare(resultName(index), results.get(index)));
      function.putRet(resultName(index), body.reference(tensors.get(index)));
    }
    mustRun.stream()
        .flatMap(waits -> waits.nodes().stream())
        .filter(node -> !node.op.isEmpty())
        .distinct()
        .forEach(
            node -> {
              signature.addControlOutput(node.name);
              function.putControlRet(node.name, node.name);
            });
    return new Written(function, nodes);
  }

  private OpDef.ArgDef declare(String name, Value value) {
    DataType type = TensorTypes.dtype(value.type());
    if (!Types.isKnown(type)) {
      module.gap(owner, "takes or gives a type which TensorFlow lacks");
    }
    return OpDef.ArgDef.newBuilder()
        .setName(name)
        .setType(Types.base(type))
        .setIsRef(Types.isRef(type))
        .build();
  }
}
