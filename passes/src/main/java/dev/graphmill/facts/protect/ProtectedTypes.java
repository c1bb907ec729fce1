package dev.graphmill.facts.protect;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.ops.Types;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.tensorflow.proto.DataType;

/**
 * The protected names of a graph with their types, noted before the passes and checked after them.
 * The check looks names up afresh, so it holds however a pass or a plugin made its edits.
 */
public final class ProtectedTypes {
  private record Promise(String name, List<DataType> types) {}

  private record Signature(List<DataType> arguments, List<DataType> results) {}

  private final Graph graph;
  private final Map<Integer, Promise> byNode = new LinkedHashMap<>();
  private final Map<GraphFunction, Signature> byFunction = new LinkedHashMap<>();

  public ProtectedTypes(Graph graph, Protection protection) {
    this.graph = graph;
    addNodesOf(protection);
    for (GraphFunction function : graph.functions()) {
      if (protection.isProtected(function)) {
        byFunction.put(function, signatureOf(function));
      }
    }
  }

  /** Notes the nodes that have become protected. Call before the first edit. */
  public void addNodesOf(Protection protection) {
    Body top = graph.top();
    for (int node : protection.nodes()) {
      if (!byNode.containsKey(node)) {
        int outputs = top.outputCount(node);
        int named = protection.needsOnlyFirstOutput(top, node) ? Math.min(1, outputs) : outputs;
        byNode.put(node, new Promise(top.name(node), typesOf(top, node, named)));
      }
    }
  }

  /** Follows a node that the user asked to have renamed. */
  public void rename(int node, String name) {
    byNode.computeIfPresent(node, (same, old) -> new Promise(name, old.types()));
  }

  /** Lets go of what a pass has deliberately taken out of the model, such as its saver. */
  public void keepOnly(Protection protection) {
    byNode.keySet().removeIf(node -> !protection.isProtected(graph.top(), node));
    byFunction.keySet().removeIf(function -> !protection.isProtected(function));
  }

  /** Throws a {@link GraphException} that names the first broken promise. */
  public void check() {
    Body top = graph.top();
    for (Promise promise : byNode.values()) {
      int node = top.find(promise.name());
      if (node == Body.NONE) {
        throw broken("node \"" + promise.name() + "\" is gone");
      }
      List<DataType> types = typesOf(top, node, promise.types().size());
      if (!types.equals(promise.types())) {
        throw broken(
            "node \"" + promise.name() + "\" gave " + promise.types() + " and now gives " + types);
      }
    }
    byFunction.forEach(
        (function, signature) -> {
          GraphFunction now = graph.function(function.name());
          if (now == null || !signatureOf(now).equals(signature)) {
            throw broken(
                "function " + function.name() + (now == null ? " is gone" : " has other types"));
          }
        });
  }

  private static GraphException broken(String what) {
    return new GraphException(ErrorCode.PASS_FAILED, "The protected " + what);
  }

  private static List<DataType> typesOf(Body body, int node, int outputs) {
    List<DataType> types = new ArrayList<>(Math.max(0, outputs));
    for (int port = 0; port < outputs; port++) {
      types.add(Types.base(body.outputType(node, port)));
    }
    return types;
  }

  /** The types that really flow in and out, whatever the header says. */
  private static Signature signatureOf(GraphFunction function) {
    Body body = function.body();
    return new Signature(
        Arrays.stream(body.arguments()).mapToObj(argument -> body.outputType(argument, 0)).toList(),
        Arrays.stream(body.results())
            .filter(result -> body.isRewritable())
            .mapToObj(result -> Types.base(body.outputType(body.input(result, 0))))
            .toList());
  }
}
