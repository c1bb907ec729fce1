package dev.graphmill.io.mlir.reader;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.Names;
import dev.graphmill.io.mlir.syntax.Attribute;
import dev.graphmill.io.mlir.syntax.Operation;
import dev.graphmill.io.mlir.syntax.Type;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpCatalogue;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.OpDef;

/** Makes the node for one operation: its op, its attributes and its name, but no edges. */
final class NodeMaker {
  /** MLIR's own, or said in another way in a GraphDef. */
  private static final Set<String> NOT_COPIED =
      Set.of(
          "device",
          "name",
          "is_stateless",
          "shape_invariant",
          "arg_attrs",
          "res_attrs",
          "_then_func_name",
          "_else_func_name");

  private final ModuleReader module;
  private final DraftBody body;

  NodeMaker(ModuleReader module, DraftBody body) {
    this.module = module;
    this.body = body;
  }

  /** The op may differ from the operation's, and so may the attributes. */
  DraftNode make(String op, Operation operation, Map<String, Attribute> attributes) {
    DraftNode node = body.add(op);
    OpDef def = definitionOf(op);
    attributes.forEach(
        (key, value) -> {
          // "template" is a keyword of C++, so TensorFlow's dialect has another name for it.
          String name = op.equals("StringFormat") && key.equals("strtemplate") ? "template" : key;
          String declared = declaredType(def, name);
          if (!declared.isEmpty() || !NOT_COPIED.contains(name)) {
            module.putAttr(node.attrs, name, value, declared, operation);
          }
        });
    nestFunctionAttrs(node.attrs);
    node.device = declaredType(def, "device").isEmpty() ? operation.text("device") : "";
    node.wantedName = operation.locationName();
    if (node.wantedName.isEmpty() && declaredType(def, "name").isEmpty()) {
      node.wantedName = Names.shortened(operation.text("name"));
    }
    return node;
  }

  /** Adds the attributes that follow from the types, if the op is registered. */
  void derive(DraftNode node, Operation operation, List<Type> operands, List<Type> results) {
    OpDef def = definitionOf(node.op);
    if (def != null) {
      try {
        node.outputWidths = new DerivedAttrs(def, node.attrs).derive(operands, results);
        node.outputs = def.getOutputArgList();
      } catch (NoCounterpart e) {
        module.gap(operation, String.valueOf(e.getMessage()));
      }
    }
  }

  private static @Nullable OpDef definitionOf(String op) {
    Op registered = OpCatalogue.named(op);
    return registered == null ? null : requireNonNull(registered.signature()).def();
  }

  private static String declaredType(@Nullable OpDef def, String name) {
    for (int index = 0; def != null && index < def.getAttrCount(); index++) {
      if (def.getAttr(index).getName().equals(name)) {
        return def.getAttr(index).getType();
      }
    }
    return "";
  }

  /** The text has the attribute {@code key} of the function {@code f} as the op's {@code f.key}. */
  private static void nestFunctionAttrs(Map<String, AttrValue> attrs) {
    Map<String, Map<String, AttrValue>> byFunction = new TreeMap<>();
    for (Iterator<Map.Entry<String, AttrValue>> all = attrs.entrySet().iterator();
        all.hasNext(); ) {
      Map.Entry<String, AttrValue> attr = all.next();
      int dot = attr.getKey().indexOf('.');
      AttrValue owner = dot < 0 ? null : attrs.get(attr.getKey().substring(0, dot));
      if (owner != null && owner.hasFunc()) {
        byFunction
            .computeIfAbsent(attr.getKey().substring(0, dot), unused -> new TreeMap<>())
            .put(attr.getKey().substring(dot + 1), attr.getValue());
        all.remove();
      }
    }
    byFunction.forEach(
        (key, inner) -> {
          AttrValue.Builder owner = requireNonNull(attrs.get(key)).toBuilder();
          if (inner.keySet().stream()
              .anyMatch(
                  name -> name.chars().filter(next -> next == '.').count() > Limits.NESTING)) {
            throw Limits.tooDeep();
          }
          nestFunctionAttrs(inner);
          owner.getFuncBuilder().putAllAttr(inner);
          attrs.put(key, owner.build());
        });
  }
}
