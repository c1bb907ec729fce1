package dev.graphmill.graph;

import static java.util.Objects.requireNonNull;

import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

/**
 * A node's attributes, each decoded from its bytes on demand. An absent attribute has its op's
 * default or, failing that, the zero of its type.
 */
public final class Attrs extends StoredAttrs {
  /** A tensor up to this size is decoded once, since shapes and most passes all ask for it. */
  private static final int REMEMBERED_TENSOR_BYTES = 512;

  private static final long[] NO_NUMBERS = {};
  private static final Object[] NOTHING = {};

  /** No function has a longer name. */
  private static final int LONGEST_NAME = 1024;

  final Op op;

  private @Nullable Tensor smallValue;
  private @Nullable String typeListName;
  private long[] typeList = NO_NUMBERS;
  private @Nullable List<String> functionNames;
  private @Nullable String calleeAttr;
  private String callee = "";
  private @Nullable List<String> texts;
  private @Nullable List<String> colocatedWith;
  private @Nullable Object[] remembered = NOTHING;

  /** Where to look for attributes that differ from these only in their annotations. */
  @Nullable RecentAttrs neighbours;

  private @Nullable Attrs twin;

  /** Of an op that is registered, whose signature never changes. */
  @Nullable DataType firstOutputType;

  Attrs(Span fields, Op op) {
    super(fields);
    this.op = op;
  }

  /**
   * Works something out once for all the nodes of a graph that share these attributes and their op.
   * It must depend on nothing else that differs within the graph.
   */
  @SuppressWarnings("unchecked") // a value is only ever stored under its own key
  public <T> T remember(AttrsKey<T> key, Function<Attrs, T> work) {
    Attrs holder = key.readsAnnotations ? this : twin();
    if (key.id >= holder.remembered.length) {
      holder.remembered = Arrays.copyOf(holder.remembered, AttrsKey.count());
    }
    Object value = holder.remembered[key.id];
    if (value == null) {
      value = work.apply(this);
      holder.remembered[key.id] = value;
    }
    return (T) value;
  }

  private Attrs twin() {
    if (twin == null) {
      twin = neighbours == null ? this : neighbours.firstLike(this);
    }
    return twin;
  }

  /** The names in {@code _class}, without their {@code loc:@}. */
  public List<String> colocatedWith() {
    if (!colocated) {
      return List.of();
    }
    if (colocatedWith == null) {
      List<String> names = new ArrayList<>(1);
      for (String group : strings(COLOCATION)) {
        if (group.startsWith("loc:@")) {
          names.add(group.substring("loc:@".length()));
        }
      }
      colocatedWith = List.copyOf(names);
    }
    return colocatedWith;
  }

  /** The serialized {@code AttrValue}, stored or default; empty when there is neither. */
  public Span raw(String name) {
    int row = rowOf(name);
    if (row != ABSENT) {
      return valueAt(row);
    }
    OpSignature signature = op.signature();
    Span value = signature == null ? null : signature.defaultOf(name);
    return value == null ? Span.EMPTY : value;
  }

  public AttrValue value(String name) {
    return raw(name).parse(AttrValue.parser());
  }

  public long integer(String name) {
    return varint(name, Fields.ATTR_INT);
  }

  public boolean bool(String name) {
    return varint(name, Fields.ATTR_BOOL) != 0;
  }

  public DataType type(String name) {
    return Types.forNumber((int) varint(name, Fields.ATTR_TYPE));
  }

  public float real(String name) {
    return value(name).getF();
  }

  public String string(String name) {
    return raw(name).field(Fields.ATTR_STRING).text();
  }

  public long[] integers(String name) {
    return numbers(name, Fields.ATTR_INT);
  }

  /** Shared, since each use of a call's many outputs asks again: do not change it. */
  long[] typeNumbers(String name) {
    if (!name.equals(typeListName)) {
      typeList = numbers(name, Fields.ATTR_TYPE);
      typeListName = name;
    }
    return typeList;
  }

  private long[] numbers(String name, int field) {
    Span list = raw(name).field(Fields.ATTR_LIST);
    long[] values = new long[list.length()];
    int found = 0;
    WireReader reader = list.reader();
    while (reader.next()) {
      if (reader.isVarint(field)) {
        values[found++] = reader.number();
      } else if (reader.isBytes(field)) {
        WireReader packed = reader.span().reader();
        while (packed.hasMore()) {
          values[found++] = packed.varint();
        }
      }
    }
    return Arrays.copyOf(values, found);
  }

  public List<DataType> types(String name) {
    List<DataType> types = new ArrayList<>();
    for (long number : typeNumbers(name)) {
      types.add(Types.forNumber((int) number));
    }
    return types;
  }

  public List<String> strings(String name) {
    List<String> strings = new ArrayList<>(1);
    WireReader reader = raw(name).field(Fields.ATTR_LIST).reader();
    while (reader.next()) {
      if (reader.isBytes(Fields.ATTR_STRING)) {
        strings.add(reader.span().text());
      }
    }
    return strings;
  }

  public String functionName(String name) {
    if (!name.equals(calleeAttr)) {
      callee = raw(name).field(Fields.ATTR_FUNCTION).field(Fields.CALLEE_NAME).text();
      calleeAttr = name;
    }
    return callee;
  }

  /** Whether the attribute names a function together with attributes to instantiate it with. */
  public boolean instantiatesFunction(String name) {
    return raw(name).field(Fields.ATTR_FUNCTION).fieldIfPresent(Fields.CALLEE_ATTR) != null;
  }

  /** The serialized {@code TensorProto}. */
  public Span tensorBytes(String name) {
    return raw(name).field(Fields.ATTR_TENSOR);
  }

  /**
   * Null when the tensor does not decode, has not its Const's type, or would take more than {@code
   * maxBytes}.
   */
  public @Nullable Tensor tensor(String name, long maxBytes) {
    boolean isValue = name.equals("value");
    if (isValue && smallValue != null) {
      return smallValue.byteSize() <= maxBytes ? smallValue : null;
    }
    Span proto = tensorBytes(name);
    Tensor tensor = TensorProtos.decode(proto.data(), proto.start(), proto.end(), maxBytes);
    if (tensor == null || contradicts(tensor)) {
      return null;
    }
    if (tensor.byteSize() > REMEMBERED_TENSOR_BYTES) {
      Deadline.check(); // whoever asks is about to work through it
    }
    if (isValue
        && tensor.dtype() != DataType.DT_STRING
        && tensor.byteSize() <= REMEMBERED_TENSOR_BYTES) {
      smallValue = tensor;
    }
    return tensor;
  }

  /** The one number that fills a Const, as a scalar; else null. A short list is not expanded. */
  public @Nullable Tensor fillValue() {
    Tensor value =
        smallValue != null ? smallValue : TensorProtos.decodeStored(tensorBytes("value"));
    boolean filled = value != null && !contradicts(value) && value.size() > 0 && value.isUniform();
    return filled ? requireNonNull(value).first() : null;
  }

  private boolean contradicts(Tensor tensor) {
    return Ops.CONST.contains(op.id()) && tensor.dtype() != type("dtype");
  }

  /** The functions that any attribute names, in lists and in other functions' attributes too. */
  public List<String> functionNames() {
    if (functionNames == null) {
      List<String> names = new ArrayList<>(0);
      WireReader reader = fields.reader();
      for (int row = 0; row < count; row++) {
        reader.reset(bounds[2 * row], bounds[2 * row + 1]);
        FunctionNames.addAll(reader, names);
      }
      functionNames = List.copyOf(names);
    }
    return functionNames;
  }

  /** Whether there are any {@link #functionNames}. */
  public boolean namesFunctions() {
    return !functionNames().isEmpty();
  }

  /** The string attributes that could name a function. Shared: do not change it. */
  List<String> texts() {
    if (texts == null) {
      texts = new ArrayList<>(0);
      for (int row = 0; row < count; row++) {
        Span text = valueAt(row).field(Fields.ATTR_STRING);
        if (text.length() > 0 && text.length() <= LONGEST_NAME) {
          texts.add(text.text());
        }
      }
    }
    return texts;
  }

  private long varint(String name, int field) {
    int row = rowOf(name);
    if (row != ABSENT) {
      // Nearly always the value is one field, with a number below 128.
      int at = bounds[2 * row];
      if (bounds[2 * row + 1] - at == 2 && data[at] == field << 3 && data[at + 1] >= 0) {
        return data[at + 1];
      }
    }
    return raw(name).varint(field);
  }
}
