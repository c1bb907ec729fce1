package dev.graphmill.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Ports;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.tensorflow.proto.DataType;

/**
 * A graph's structure as sorted lines: names, ops, inputs, devices and constant values. A Const
 * with a slash in its name, as literals and the constants that passes add have, shows as its value.
 */
public final class Outline {
  private Outline() {}

  public static List<String> of(Graph graph) {
    List<String> lines = new ArrayList<>();
    for (Body body : graph.bodies()) {
      String prefix = body.function() == null ? "" : body.functionName() + ": ";
      for (int node : body.nodes()) {
        if (!isInlined(body, node)) {
          lines.add(prefix + body.name(node) + " = " + definition(body, node));
        }
      }
      if (body.function() != null) {
        lines.add(
            prefix
                + Arrays.stream(body.arguments()).mapToObj(body::name).toList()
                + " -> "
                + Arrays.stream(body.results())
                    .mapToObj(result -> input(body, result, 0))
                    .toList());
      }
    }
    Collections.sort(lines);
    return lines;
  }

  private static boolean isInlined(Body body, int node) {
    return body.is(node, Ops.CONST)
        && body.name(node).contains("/")
        && !body.hasControlInputs(node)
        && body.useCount(node) > 0;
  }

  private static String definition(Body body, int node) {
    List<String> parts = new ArrayList<>();
    if (body.is(node, Ops.CONST)) {
      parts.add(value(body, node));
    }
    IntStream.range(0, body.dataInputCount(node))
        .forEach(slot -> parts.add(input(body, node, slot)));
    Arrays.stream(body.controlInputs(node))
        .mapToObj(c -> "^" + body.name(c))
        .sorted()
        .forEach(parts::add);
    String device = body.device(node).isEmpty() ? "" : " @" + body.device(node);
    return body.opName(node) + "(" + String.join(", ", parts) + ")" + device;
  }

  private static String input(Body body, int node, int slot) {
    Output input = body.input(node, slot);
    if (isInlined(body, input.node())) {
      return value(body, input.node());
    }
    return body.name(input.node())
        + (Ports.isIndex(input.port()) && input.port() > 0 ? ":" + input.port() : "");
  }

  private static String value(Body body, int node) {
    Tensor value = body.attrs(node).tensor("value", 1 << 20);
    if (value == null) {
      return "?";
    }
    StringJoiner text =
        new StringJoiner(",", value.dtype() + Arrays.toString(value.shape()) + "{", "}");
    for (int index = 0; index < value.size(); index++) {
      text.add(
          value.dtype() == DataType.DT_STRING
              ? new String(value.getString(index), UTF_8)
              : String.valueOf(value.getDouble(index)));
    }
    return text.toString();
  }
}
