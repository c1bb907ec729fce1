package dev.graphmill.audit.rules;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.ops.Types;
import dev.graphmill.wire.WireReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

/** Compares a node's attributes with a definition of its op, which may be another runtime's. */
final class AttrFaults {
  private static final Map<String, Integer> FIELD_BY_KIND =
      Map.of(
          "string", AttrValue.S_FIELD_NUMBER,
          "int", AttrValue.I_FIELD_NUMBER,
          "float", AttrValue.F_FIELD_NUMBER,
          "bool", AttrValue.B_FIELD_NUMBER,
          "type", AttrValue.TYPE_FIELD_NUMBER,
          "shape", AttrValue.SHAPE_FIELD_NUMBER,
          "tensor", AttrValue.TENSOR_FIELD_NUMBER,
          "func", AttrValue.FUNC_FIELD_NUMBER);

  private AttrFaults() {}

  /** In a function that has attributes of its own, a node's may be left for the caller to fill. */
  static boolean areFixedIn(Body body) {
    GraphFunction function = body.function();
    return function == null || function.signature().getAttrCount() == 0;
  }

  /** A sentence for each declared attribute that is missing or has a value that is not allowed. */
  static List<String> invalid(Attrs attrs, OpDef op) {
    List<String> faults = new ArrayList<>();
    for (OpDef.AttrDef attr : op.getAttrList()) {
      String fault = faultOf(attrs, attr);
      if (fault != null) {
        faults.add("The attribute " + attr.getName() + " of " + op.getName() + " " + fault);
      }
    }
    return faults;
  }

  static Set<String> undeclared(Attrs attrs, OpDef op) {
    Set<String> names = attrs.names();
    names.removeIf(name -> name.startsWith("_"));
    op.getAttrList().forEach(attr -> names.remove(attr.getName()));
    return names;
  }

  private static @Nullable String faultOf(Attrs attrs, OpDef.AttrDef attr) {
    String name = attr.getName();
    if (!attrs.has(name)) {
      return attr.hasDefaultValue() ? null : "is missing";
    }
    // Only the field's number is read, since the value may be a large tensor.
    WireReader value = attrs.raw(name).reader();
    int field = FIELD_BY_KIND.getOrDefault(attr.getType(), AttrValue.LIST_FIELD_NUMBER);
    // Old graphs store an empty list as nothing at all.
    if (value.next() ? value.field() != field : field != AttrValue.LIST_FIELD_NUMBER) {
      return "must be of the kind " + attr.getType();
    }
    return switch (attr.getType()) {
      case "type" -> faultOfTypes(List.of(attrs.type(name)), attr);
      case "string" ->
          attr.hasAllowedValues()
                  && !attr.getAllowedValues()
                      .getList()
                      .getSList()
                      .contains(attrs.value(name).getS())
              ? "cannot be \"" + attrs.string(name) + "\""
              : null;
      case "int" ->
          attr.getHasMinimum() && attrs.integer(name) < attr.getMinimum()
              ? "must be at least " + attr.getMinimum()
              : null;
      default -> field == AttrValue.LIST_FIELD_NUMBER ? faultOfList(attrs, attr) : null;
    };
  }

  private static @Nullable String faultOfList(Attrs attrs, OpDef.AttrDef attr) {
    if (attr.getMinimum() == 0 && !attr.hasAllowedValues()) {
      return null;
    }
    AttrValue.ListValue list = attrs.value(attr.getName()).getList();
    int length =
        list.getAllFields().values().stream().mapToInt(items -> ((List<?>) items).size()).sum();
    return length < attr.getMinimum()
        ? "must have at least " + attr.getMinimum() + " items"
        : faultOfTypes(list.getTypeList(), attr);
  }

  private static @Nullable String faultOfTypes(List<DataType> types, OpDef.AttrDef attr) {
    List<DataType> allowed = attr.getAllowedValues().getList().getTypeList();
    return types.stream()
        .filter(type -> attr.hasAllowedValues() && !allowed.contains(type))
        .findFirst()
        .map(type -> "cannot be " + Types.name(type))
        .orElse(null);
  }
}
