package dev.graphmill.audit.rules;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Types;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

/**
 * One op's definition, which may be another runtime's, prepared for checking many nodes against.
 */
final class OpDefinition {
  private static final int LIST = AttrValue.LIST_FIELD_NUMBER;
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

  /** A declared attribute, the field of {@code AttrValue} that holds it, and the values allowed. */
  private record Declared(
      OpDef.AttrDef def, String name, int field, Set<DataType> types, List<Span> texts) {
    static Declared of(OpDef.AttrDef def) {
      AttrValue.ListValue allowed = def.getAllowedValues().getList();
      Set<DataType> types = EnumSet.noneOf(DataType.class);
      types.addAll(allowed.getTypeList());
      return new Declared(
          def,
          def.getName().intern(),
          FIELD_BY_KIND.getOrDefault(def.getType(), LIST),
          types,
          allowed.getSList().stream().map(text -> Span.of(text.toByteArray())).toList());
    }
  }

  private final OpDef def;
  private final Declared[] declared;

  OpDefinition(OpDef def) {
    this.def = def;
    this.declared = def.getAttrList().stream().map(Declared::of).toArray(Declared[]::new);
  }

  /** In a function that has attributes of its own, a node's may be left for the caller to fill. */
  static boolean attrsAreFixedIn(Body body) {
    GraphFunction function = body.function();
    return body.isRewritable() || function == null || function.signature().getAttrCount() == 0;
  }

  OpDef def() {
    return def;
  }

  /** A sentence for each declared attribute that is missing or has a value that is not allowed. */
  List<String> invalidIn(Attrs attrs) {
    List<String> faults = new ArrayList<>(0);
    for (Declared attr : declared) {
      String fault = faultOf(attrs, attr);
      if (fault != null) {
        faults.add("The attribute " + attr.name + " of " + def.getName() + " " + fault);
      }
    }
    return faults.isEmpty() ? List.of() : faults;
  }

  /** Whether the types of the node's inputs and outputs cannot even be read from its attributes. */
  boolean leavesTypesOpen(Op op, Attrs attrs) {
    OpSignature signature = op.signature();
    OpDef whole = signature == null ? def : signature.def();
    Set<String> used =
        Stream.concat(whole.getInputArgList().stream(), whole.getOutputArgList().stream())
            .flatMap(
                arg -> Stream.of(arg.getTypeAttr(), arg.getTypeListAttr(), arg.getNumberAttr()))
            .collect(Collectors.toSet());
    return Arrays.stream(declared)
        .anyMatch(attr -> used.contains(attr.name) && faultOfKind(attrs, attr) != null);
  }

  /** Sorted. */
  List<String> undeclaredIn(Attrs attrs) {
    int present = 0;
    for (Declared attr : declared) {
      present += attrs.has(attr.name) ? 1 : 0;
    }
    if (present == attrs.countBesidesAnnotations()) {
      return List.of();
    }
    Set<String> names = attrs.names();
    names.removeIf(name -> name.startsWith("_"));
    Arrays.stream(declared).forEach(attr -> names.remove(attr.name));
    return List.copyOf(names);
  }

  private static @Nullable String faultOfKind(Attrs attrs, Declared attr) {
    if (!attrs.has(attr.name)) {
      return attr.def.hasDefaultValue() ? null : "is missing";
    }
    // Only the field's number is read, since the value may be a large tensor.
    WireReader value = attrs.raw(attr.name).reader();
    // Old graphs store an empty list as nothing at all.
    boolean isOfKind = value.next() ? value.field() == attr.field : attr.field == LIST;
    return isOfKind ? null : "must be of the kind " + attr.def.getType();
  }

  private static @Nullable String faultOf(Attrs attrs, Declared attr) {
    OpDef.AttrDef def = attr.def;
    String ofKind = faultOfKind(attrs, attr);
    if (ofKind != null || !attrs.has(attr.name)) {
      return ofKind;
    }
    return switch (attr.field) {
      case AttrValue.TYPE_FIELD_NUMBER -> faultOfType(attrs.type(attr.name), attr);
      case AttrValue.S_FIELD_NUMBER ->
          def.hasAllowedValues() && !attr.texts.contains(attrs.raw(attr.name).field(attr.field))
              ? "cannot be \"" + attrs.string(attr.name) + "\""
              : null;
      case AttrValue.I_FIELD_NUMBER ->
          def.getHasMinimum() && attrs.integer(attr.name) < def.getMinimum()
              ? "must be at least " + def.getMinimum()
              : null;
      case LIST ->
          def.getMinimum() == 0 && !def.hasAllowedValues() ? null : faultOfList(attrs, attr);
      default -> null;
    };
  }

  private static @Nullable String faultOfList(Attrs attrs, Declared attr) {
    AttrValue.ListValue list = attrs.value(attr.name).getList();
    int length =
        list.getSCount()
            + list.getICount()
            + list.getFCount()
            + list.getBCount()
            + list.getTypeCount()
            + list.getShapeCount()
            + list.getTensorCount()
            + list.getFuncCount();
    String fault =
        length < attr.def.getMinimum()
            ? "must have at least " + attr.def.getMinimum() + " items"
            : null;
    for (int index = 0; fault == null && index < list.getTypeCount(); index++) {
      fault = faultOfType(list.getType(index), attr);
    }
    return fault;
  }

  private static @Nullable String faultOfType(DataType type, Declared attr) {
    return attr.def.hasAllowedValues() && !attr.types.contains(type)
        ? "cannot be " + Types.name(type)
        : null;
  }
}
