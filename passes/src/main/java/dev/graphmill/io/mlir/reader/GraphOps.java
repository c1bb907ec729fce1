package dev.graphmill.io.mlir.reader;

import dev.graphmill.io.mlir.SideEffects;
import dev.graphmill.io.mlir.syntax.Attribute;
import dev.graphmill.io.mlir.syntax.Operation;
import dev.graphmill.io.mlir.syntax.Value;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.ops.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Which op of a GraphDef an operation is. */
final class GraphOps {
  static final String LEGACY_CALL = "tf.LegacyCall";

  private static final String EXECUTOR = "tf_executor.";
  private static final Set<String> FUNCTIONAL = Set.of("If", "Case", "While");
  private static final Set<String> WITH_REF_FORM =
      Set.of("Switch", "Merge", "Enter", "Exit", "NextIteration");
  private static final Set<String> WITHOUT_REF_FORM =
      Set.of("_SwitchN", "LoopCond", "ControlTrigger");

  private GraphOps() {}

  /** Null for a call, for what only holds other operations, and for an op of another dialect. */
  static @Nullable String nameOf(Operation operation) {
    String name = operation.name();
    if (name.startsWith("tf.") && !name.equals(LEGACY_CALL)) {
      String op = name.substring("tf.".length());
      String plain = op.endsWith("Region") ? op.substring(0, op.length() - "Region".length()) : op;
      if (!FUNCTIONAL.contains(plain)) {
        return op;
      }
      boolean stateless =
          operation.attributes().get("is_stateless") instanceof Attribute.Flag flag && flag.value();
      return stateless ? "Stateless" + plain : plain;
    } else if (name.startsWith(EXECUTOR)) {
      String op =
          name.equals(EXECUTOR + "NextIteration.Source")
              ? "NextIteration"
              : name.substring(EXECUTOR.length());
      if (WITH_REF_FORM.contains(op) && !operation.results().isEmpty()) {
        return Types.isRef(TensorTypes.dtype(operation.results().get(0).type())) ? "Ref" + op : op;
      }
      return WITHOUT_REF_FORM.contains(op) ? op : null;
    }
    return name.equals(Operation.CONSTANT) ? "Const" : null;
  }

  /** Whether it matters when the op runs, leaving aside the functions and regions that it runs. */
  static boolean hasOwnEffect(String op, Operation operation) {
    Op registered = OpCatalogue.named(op);
    return registered == null || SideEffects.has(registered, hasReference(operation.operands()));
  }

  static boolean hasReference(List<Value> values) {
    for (Value value : values) {
      if (Types.isRef(TensorTypes.dtype(value.type()))) {
        return true;
      }
    }
    return false;
  }

  /** Gives the name of each function that the operation's attributes refer to. */
  static void forEachSymbol(Map<String, Attribute> attributes, Consumer<String> action) {
    List<Attribute> pending = new ArrayList<>(0);
    for (Attribute value : attributes.values()) {
      if (value instanceof Attribute.Symbol || value instanceof Attribute.Items) {
        pending.add(value);
      }
    }
    while (!pending.isEmpty()) {
      Attribute next = pending.remove(pending.size() - 1);
      if (next instanceof Attribute.Symbol symbol) {
        action.accept(symbol.name());
        pending.addAll(symbol.attributes().values());
      } else if (next instanceof Attribute.Items list) {
        pending.addAll(list.items());
      }
    }
  }
}
