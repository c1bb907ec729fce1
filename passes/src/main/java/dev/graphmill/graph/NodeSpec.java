package dev.graphmill.graph;

import dev.graphmill.ops.Types;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

/** What a new or redefined node is to be: its op, inputs and attributes. */
public final class NodeSpec {
  private String op;
  private final List<Output> inputs = new ArrayList<>();
  private final IntList controls = new IntList(1);
  private final Map<String, Span> attrs = new TreeMap<>();
  private @Nullable String device;
  private @Nullable Tensor value;

  /** Another node's whole definition, shared until an attribute differs. */
  private @Nullable Attrs original;

  private @Nullable Span originalDef;

  /** The encoding that the value already lies in, good until an attribute changes. */
  private @Nullable Span filledDef;

  private NodeSpec(String op) {
    this.op = op;
  }

  public static NodeSpec of(String op, Output... inputs) {
    return new NodeSpec(op).inputs(List.of(inputs));
  }

  public static NodeSpec constant(Tensor value) {
    NodeSpec spec = new NodeSpec("Const").attr("dtype", value.dtype());
    spec.value = value;
    return spec;
  }

  /**
   * A constant of a numeric type, whose bytes are read straight into the node, so that a weight is
   * never in memory twice.
   *
   * @param fill writes the elements into an array, from an offset on
   */
  public static NodeSpec constant(DataType type, long[] shape, ObjIntConsumer<byte[]> fill) {
    WireWriter head = new WireWriter();
    NodeSpec spec = new NodeSpec("Const").attr("dtype", type);
    spec.attrs.forEach((name, attr) -> writeAttr(head, name, attr));
    int size =
        Math.toIntExact(Arrays.stream(shape).reduce(DataTypes.width(type), Math::multiplyExact));
    Span tensorHead = TensorProtos.beforeContent(type, shape, size);
    byte[] def = valueHeader(head, tensorHead.length() + size).raw(tensorHead).toArray(size);
    fill.accept(def, def.length - size);
    spec.value = Tensor.wrap(type, shape, def, def.length - size);
    spec.filledDef = spec.value.isUniform() ? null : Span.of(def);
    return spec;
  }

  public static NodeSpec identity(Output input, DataType type) {
    return of("Identity", input).attr("T", Types.base(type));
  }

  /** An Identity, an IdentityN or, for no tensors, a NoOp. */
  public static NodeSpec forwarding(Body body, List<Output> tensors) {
    if (tensors.size() == 1) {
      return identity(tensors.get(0), body.outputType(tensors.get(0)));
    }
    List<DataType> types =
        tensors.stream().map(tensor -> Types.base(body.outputType(tensor))).toList();
    return tensors.isEmpty()
        ? of("NoOp")
        : of("IdentityN").inputs(tensors).attr("T", AttrValues.types(types));
  }

  /** The op, device and attributes of a node, which may be in another body; not its inputs. */
  public static NodeSpec copyOf(Body body, int node) {
    NodeSpec spec = new NodeSpec(body.opName(node)).device(body.device(node));
    spec.original = body.attrs(node);
    spec.originalDef = body.nodes.defs.get(node);
    return spec;
  }

  /** As {@link #copyOf}, without the attributes that only hold for the node where it is. */
  public static NodeSpec movedCopyOf(Body body, int node) {
    return copyOf(body, node).without(Attrs.OUTPUT_SHAPES).without(Attrs.COLOCATION);
  }

  public NodeSpec op(String name) {
    op = name;
    return this;
  }

  public NodeSpec inputs(List<Output> more) {
    inputs.addAll(more);
    return this;
  }

  public NodeSpec controls(int... nodes) {
    for (int node : nodes) {
      controls.add(node);
    }
    return this;
  }

  /** Without this, the node gets the device of the node that it serves or replaces. */
  public NodeSpec device(String name) {
    device = name;
    return this;
  }

  public NodeSpec attr(String name, AttrValue attr) {
    return attr(name, Span.of(attr.toByteArray()));
  }

  public NodeSpec attr(String name, DataType type) {
    int number = type.getNumber();
    return number < 0x80
        ? attr(name, Span.of(new byte[] {Fields.ATTR_TYPE << 3, (byte) number}))
        : attr(name, AttrValues.of(type));
  }

  public NodeSpec attr(String name, long number) {
    return attr(name, AttrValues.of(number));
  }

  public NodeSpec attr(String name, float number) {
    return attr(name, AttrValues.of(number));
  }

  public NodeSpec attr(String name, boolean flag) {
    return attr(name, AttrValues.of(flag));
  }

  public NodeSpec attr(String name, String text) {
    return attr(name, AttrValues.of(text));
  }

  public NodeSpec attr(String name, long[] numbers) {
    return attr(name, AttrValues.integers(numbers));
  }

  /** Sets an attribute to a serialized {@code AttrValue}. */
  public NodeSpec attr(String name, Span serialized) {
    unshare();
    attrs.put(name, serialized);
    return this;
  }

  public NodeSpec without(String name) {
    if (original == null || original.has(name)) {
      unshare();
      attrs.remove(name);
    }
    return this;
  }

  /** Copies those of the named attributes that the source stores and this spec lacks. */
  public NodeSpec inherit(Attrs source, String... names) {
    for (String name : names) {
      if (source.has(name) && !(original == null ? attrs.containsKey(name) : original.has(name))) {
        attr(name, source.raw(name));
      }
    }
    return this;
  }

  public boolean hasInputs() {
    return !inputs.isEmpty() || !controls.isEmpty();
  }

  public String op() {
    return op;
  }

  public List<Output> dataInputs() {
    return Collections.unmodifiableList(inputs);
  }

  public int[] controlInputs() {
    return controls.toArray();
  }

  @Nullable String requestedDevice() {
    return device;
  }

  /** The value of a constant that has not been encoded yet; else null. */
  @Nullable Tensor value() {
    return value;
  }

  /** As {@link #encode}, with the {@code value} attribute of another constant. */
  Span encodeWithValueOf(NodeSpec constant) {
    NodeSpec joined = new NodeSpec(op);
    joined.attrs.putAll(attrs);
    joined.attrs.putAll(constant.attrs);
    return joined.encode();
  }

  /** The attributes as the fields of a {@code NodeDef}. */
  Span encode() {
    if (originalDef != null) {
      return originalDef;
    }
    if (filledDef != null) {
      return filledDef;
    }
    WireWriter out = new WireWriter();
    attrs.forEach((name, attr) -> writeAttr(out, name, attr));
    if (value == null) {
      return Span.of(out.toArray());
    }
    // The tensor goes last, encoded in place, so that a weight is copied only once.
    int tensorSize = TensorProtos.encodedSize(value);
    byte[] bytes = valueHeader(out, tensorSize).toArray(tensorSize);
    TensorProtos.encode(value, bytes, bytes.length - tensorSize);
    return Span.of(bytes);
  }

  private static WireWriter valueHeader(WireWriter out, int tensorSize) {
    int attrSize = WireWriter.fieldSize(tensorSize);
    return out.header(
            Fields.NODE_ATTR,
            WireWriter.fieldSize("value".length()) + (long) WireWriter.fieldSize(attrSize))
        .field(Fields.MAP_KEY, "value")
        .header(Fields.MAP_VALUE, attrSize)
        .header(Fields.ATTR_TENSOR, tensorSize);
  }

  static void writeAttr(WireWriter out, String name, Span attr) {
    Span key = Span.of(name);
    out.header(
            Fields.NODE_ATTR,
            WireWriter.fieldSize(key.length()) + (long) WireWriter.fieldSize(attr.length()))
        .field(Fields.MAP_KEY, key)
        .field(Fields.MAP_VALUE, attr);
  }

  private void unshare() {
    filledDef = null;
    if (original != null) {
      original.entries().forEach(entry -> attrs.put(entry.key(), entry.value()));
      original = null;
      originalDef = null;
    }
  }
}
