package dev.graphmill.view;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.tables.Subject;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

/**
 * Lists what callers feed and fetch: what the user named, the model's signatures, or else a guess.
 *
 * @param typeOf gives a tensor's type and shape
 */
record SignatureList(Body top, BiFunction<Body, Output, String> typeOf) {
  private static final String SERVED = "serving_default";
  private static final String TITLE = "Inputs and outputs";

  List<Drawing.Signature> of(Subject subject, Endpoints named) {
    List<Drawing.Signature> all = new ArrayList<>();
    if (!named.outputs().isEmpty()) {
      all.add(byNames(false, named.inputs(), named.outputs()));
    }
    MetaGraph meta = subject.model().meta();
    Map<String, SignatureDef> declared = meta == null ? Map.of() : meta.signatures();
    declared.entrySet().stream()
        .filter(one -> !one.getKey().startsWith("__"))
        .sorted(Comparator.comparing(one -> !one.getKey().equals(SERVED)))
        .forEach(one -> all.add(declared(one.getKey(), one.getValue())));
    if (all.isEmpty()) {
      // Of the nodes that nothing reads, savers and initializers give no answer.
      IntStream outputs =
          Arrays.stream(subject.protection().outputs())
              .filter(
                  node ->
                      top.outputCount(node) != 0
                          && !Types.isRef(top.outputType(node, 0))
                          && top.inputCount(node) > 0);
      all.add(
          byNames(true, names(Arrays.stream(top.nodesWithOp(Ops.PLACEHOLDER))), names(outputs)));
    }
    return all;
  }

  private List<String> names(IntStream nodes) {
    return nodes.mapToObj(top::name).toList();
  }

  private Drawing.Signature byNames(boolean guessed, List<String> inputs, List<String> outputs) {
    return new Drawing.Signature(
        TITLE,
        guessed,
        Stream.concat(
                inputs.stream().map(name -> endpoint("input", name, name, null)),
                outputs.stream().map(name -> endpoint("output", name, name, null)))
            .toList());
  }

  private Drawing.Signature declared(String name, SignatureDef signature) {
    return new Drawing.Signature(
        "Signature " + name,
        false,
        Stream.concat(
                endpoints("input", signature.getInputsMap()),
                endpoints("output", signature.getOutputsMap()))
            .toList());
  }

  private Stream<Drawing.Endpoint> endpoints(String direction, Map<String, TensorInfo> byKey) {
    return new TreeMap<>(byKey)
        .entrySet().stream()
            .flatMap(
                one ->
                    MetaGraph.tensorNames(one.getValue()).stream()
                        .map(
                            tensor ->
                                endpoint(
                                    direction, one.getKey(), tensor, statedType(one.getValue()))));
  }

  private static @Nullable String statedType(TensorInfo info) {
    return info.hasName()
        ? Objects.toString(Types.name(info.getDtype()), "?")
            + Objects.toString(Shape.of(info.getTensorShape()).text(), "")
        : null;
  }

  private Drawing.Endpoint endpoint(
      String direction, String key, String tensor, @Nullable String stated) {
    int node = Protection.nodeOf(top, tensor);
    if (node == Body.NONE) {
      return new Drawing.Endpoint(direction, key, tensor, "not in the graph", null);
    }
    String port = tensor.replaceFirst("(?s)^.*:(\\d{1,4})$|^.*$", "$1");
    String type =
        stated != null
            ? stated
            : typeOf.apply(top, new Output(node, port.isEmpty() ? 0 : Integer.parseInt(port)));
    return new Drawing.Endpoint(direction, key, tensor, type, node);
  }
}
