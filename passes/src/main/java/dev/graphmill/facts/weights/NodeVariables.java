package dev.graphmill.facts.weights;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.Weight;
import dev.graphmill.ops.Ops;
import dev.graphmill.wire.Span;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.CollectionDef;
import org.tensorflow.proto.VariableDef;

/**
 * The weights among the variables of a graph that has no objects, as TensorFlow 1 wrote them: the
 * trainable ones, and the others that are no scalar, optimizer slot or local variable.
 */
final class NodeVariables {
  private static final Pattern OPTIMIZER_OP = Pattern.compile("(Resource)?(Sparse)?Apply.*");

  private NodeVariables() {}

  /** By node. */
  static Map<Integer, Variable> of(Body top, @Nullable MetaGraph meta, RestoredVariables restored) {
    Set<Integer> trainable = listed(top, meta, "trainable_variables");
    Set<Integer> local = listed(top, meta, "local_variables");
    Map<Integer, Variable> variables = new LinkedHashMap<>();
    for (int node : top.nodesWithOp(Ops.VARIABLE)) {
      Shape shape = Shape.of(top.attrs(node).value("shape").getShape());
      if (trainable.contains(node)
          || (shape.rank() > 0 && !local.contains(node) && !isSlot(top, node))) {
        String key =
            restored.keyOfVariable.getOrDefault(node, RestoredVariables.NO_SINGLE_KEY).key();
        variables.put(
            node, new Variable(top.name(node), key, top.attrs(node).type("dtype"), shape, false));
      }
    }
    return variables;
  }

  /** A slot or a moving average is named after its variable, and an optimizer takes it second. */
  private static boolean isSlot(Body top, int variable) {
    int primary = top.find(Weight.scopeOf(top.name(variable)));
    boolean slot = primary != Body.NONE && top.is(primary, Ops.VARIABLE);
    for (int use = top.firstUse(variable); !slot && use != Body.NONE; use = top.nextUse(use)) {
      slot =
          top.useSlot(use) > 0
              && top.usePort(use) != Body.CONTROL
              && OPTIMIZER_OP.matcher(top.opName(top.useConsumer(use))).matches();
    }
    return slot;
  }

  private static Set<Integer> listed(Body top, @Nullable MetaGraph meta, String collection) {
    return meta == null
        ? Set.of()
        : meta
            .withoutGraph()
            .getCollectionDefOrDefault(collection, CollectionDef.getDefaultInstance())
            .getBytesList()
            .getValueList()
            .stream()
            .map(
                bytes ->
                    Span.of(bytes.toByteArray())
                        .field(VariableDef.VARIABLE_NAME_FIELD_NUMBER)
                        .text())
            .map(name -> Protection.nodeOf(top, name))
            .collect(Collectors.toSet());
  }
}
