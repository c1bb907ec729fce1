package dev.graphmill.io.mlir.reader;

import dev.graphmill.io.mlir.syntax.Operation;
import dev.graphmill.io.mlir.syntax.Region;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Which functions of a module have side effects, of their own or through those that they call. */
final class FunctionEffects {
  private final Map<String, List<String>> callers = new HashMap<>();
  private final Set<String> withEffects = new HashSet<>();

  FunctionEffects(Map<String, Operation> functions) {
    functions.forEach(
        (name, function) -> {
          if (function.regions().isEmpty()
              || function.attributes().containsKey("tf.signature.is_stateful")) {
            withEffects.add(name);
          }
          // A function that is alone can call only itself, and that is a gap wherever it is read.
          if (functions.size() > 1) {
            scan(function, name);
          }
        });
    Deque<String> pending = new ArrayDeque<>(withEffects);
    while (!pending.isEmpty()) {
      for (String caller : callers.getOrDefault(pending.pop(), List.of())) {
        if (withEffects.add(caller)) {
          pending.add(caller);
        }
      }
    }
  }

  private void scan(Operation operation, String function) {
    GraphOps.forEachSymbol(
        operation.attributes(),
        callee -> callers.computeIfAbsent(callee, unused -> new ArrayList<>()).add(function));
    String op = GraphOps.nameOf(operation);
    if (op != null
        && !operation.name().equals(BodyReader.YIELD)
        && !withEffects.contains(function)
        && GraphOps.hasOwnEffect(op, operation)) {
      withEffects.add(function);
    }
    for (Region region : operation.regions()) {
      region.operations().forEach(inner -> scan(inner, function));
    }
  }

  boolean hasEffects(String function) {
    return withEffects.contains(function);
  }

  boolean isMentioned(String function) {
    return callers.containsKey(function);
  }
}
