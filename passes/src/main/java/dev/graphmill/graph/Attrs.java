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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

/**
 * A node's attributes, each decoded from its bytes on demand. An absent attribute has its op's
 * default or, failing that, the zero of its type.
 */
public final class Attrs {
  /** Shapes that the writer once inferred. Never trusted, and ignored when nodes are compared. */
  public static final String OUTPUT_SHAPES = "_output_shapes";

  public static final String COLOCATION = "_class";

  /** Notes that tracing leaves for itself. They change neither values nor placement. */
  private static final Set<String> HINTS =
      Set.of(
          OUTPUT_SHAPES,
          "_acd_function_control_output",
          "_collective_manager_ids",
          "_disable_call_shape_inference",
          "_has_manual_control_dependencies",
          "_lower_using_switch_merge",
          "_num_original_outputs",
          "_read_only_resource_inputs",
          "_stateful_parallelism",
          "_user_specified_name");

  /** One stored attribute; the value is a serialized {@code AttrValue}. */
  public record Entry(String key, Span value) {
    /** Whether this is a note for TensorFlow's runtime, as opposed to an attribute of the op. */
    public boolean isAnnotation() {
      return Attrs.isAnnotation(key);
    }

    /** Whether this is an annotation that may be lost with its node. */
    public boolean isHint() {
      return HINTS.contains(key);
    }

    // Written out, as a record's own methods are slow until they have been compiled.
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Entry that && key.equals(that.key) && value.equals(that.value);
    }

    @Override
    public int hashCode() {
      return 31 * key.hashCode() + value.hashCode();
    }
  }

  /** A tensor up to this size is decoded once, since shapes and most passes all ask for it. */
  private static final int REMEMBERED_TENSOR_BYTES = 512;

  private static final long[] NO_NUMBERS = {};
  private static final Object[] NOTHING = {};

  /** No function has a longer name. */
  private static final int LONGEST_NAME = 1024;

  private static final int USUAL_COUNT = 4;
  private static final int ABSENT = -1;

  final Op op;

  /** The node's fields from its first attribute to its last. */
  final Span fields;

  private final byte[] data;
  private String[] keys = new String[USUAL_COUNT];

  /** The start and the end of each value, side by side. */
  private int[] bounds = new int[2 * USUAL_COUNT];

  private int count;
  private int meaningHash;
  private final boolean statesShapes;
  private final boolean colocated;
  private final boolean otherwiseAnnotated;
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
    this.op = op;
    this.fields = fields;
    data = fields.data();
    WireReader reader = fields.reader();
    boolean colocation = false;
    boolean other = false;
    boolean shapes = false;
    while (reader.next()) {
      if (reader.isBytes(Fields.NODE_ATTR)) {
        String key = readEntry(reader);
        if (key.equals(OUTPUT_SHAPES)) {
          shapes = true;
        } else if (isAnnotation(key)) {
          colocation |= key.equals(COLOCATION);
          other |= !key.equals(COLOCATION);
        }
      }
    }
    statesShapes = shapes;
    colocated = colocation;
    otherwiseAnnotated = other;
  }

  /** Returns its key. */
  private String readEntry(WireReader reader) {
    if (count == keys.length) {
      keys = Arrays.copyOf(keys, 2 * count);
      bounds = Arrays.copyOf(bounds, 4 * count);
    }
    String key = "";
    int outer = reader.enter();
    while (reader.next()) {
      if (reader.isBytes(Fields.MAP_KEY)) {
        key = AttrNames.decode(data, reader.start(), reader.end());
      } else if (reader.isBytes(Fields.MAP_VALUE)) {
        bounds[2 * count] = reader.start();
        bounds[2 * count + 1] = reader.end();
      }
    }
    reader.leave(outer);
    keys[count++] = key;
    return key;
  }

  private Span valueAt(int row) {
    return new Span(data, bounds[2 * row], bounds[2 * row + 1]);
  }

  private static boolean isAnnotation(String key) {
    return !key.isEmpty() && key.charAt(0) == '_';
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

  int hashBesidesAnnotations() {
    int hash = op.id();
    for (int row = 0; row < count; row++) {
      hash = isAnnotation(keys[row]) ? hash : 31 * hash + valueAt(row).hashCode();
    }
    return hash;
  }

  boolean equalsBesidesAnnotations(Attrs other) {
    int mine = nextOwnRow(0);
    int theirs = other.nextOwnRow(0);
    while (mine < count
        && theirs < other.count
        && keys[mine].equals(other.keys[theirs])
        && valueAt(mine).equals(other.valueAt(theirs))) {
      mine = nextOwnRow(mine + 1);
      theirs = other.nextOwnRow(theirs + 1);
    }
    return op == other.op && mine == count && theirs == other.count;
  }

  private int nextOwnRow(int from) {
    int row = from;
    while (row < count && isAnnotation(keys[row])) {
      row++;
    }
    return row;
  }

  /** Whether the node itself stores the attribute. */
  public boolean has(String name) {
    return rowOf(name) != ABSENT;
  }

  /** Whether the node stores {@link #OUTPUT_SHAPES}. */
  public boolean statesShapes() {
    return statesShapes;
  }

  /** A copy, in stored order. */
  public List<Entry> entries() {
    List<Entry> entries = new ArrayList<>(count);
    for (int row = 0; row < count; row++) {
      entries.add(new Entry(keys[row], valueAt(row)));
    }
    return entries;
  }

  /** A copy, to compare nodes by. Of two attributes with one name, only the last counts. */
  public Map<String, Span> byName() {
    Map<String, Span> values = new HashMap<>();
    for (int row = 0; row < count; row++) {
      values.put(keys[row], valueAt(row));
    }
    return values;
  }

  /** The stored names, sorted. */
  public Set<String> names() {
    return new TreeSet<>(Arrays.asList(keys).subList(0, count));
  }

  /** How many attributes are stored whose names start with no underscore. */
  public int countBesidesAnnotations() {
    int own = 0;
    for (int row = 0; row < count; row++) {
      own += isAnnotation(keys[row]) ? 0 : 1;
    }
    return own;
  }

  /** Those of the op itself, in stored order. Of two with one name, only the last counts. */
  public void forEachBesidesAnnotations(BiConsumer<String, Span> action) {
    for (int row = 0; row < count; row++) {
      if (!isAnnotation(keys[row]) && rowOf(keys[row]) == row) {
        action.accept(keys[row], valueAt(row));
      }
    }
  }

  /** Whether a name starts with an underscore, {@code _output_shapes} aside. */
  public boolean hasAnnotations() {
    return colocated || otherwiseAnnotated;
  }

  /** As {@link #hasAnnotations}, but colocation does not count either. */
  public boolean hasAnnotationsBesidesColocation() {
    return otherwiseAnnotated;
  }

  /** Whether every annotation is a mere hint, which may be lost with the node. */
  public boolean hasOnlyHints() {
    for (int row = 0; hasAnnotations() && row < count; row++) {
      if (isAnnotation(keys[row]) && !HINTS.contains(keys[row])) {
        return false;
      }
    }
    return true;
  }

  /** The attributes that decide what the node does: all but {@code _output_shapes}. */
  public Map<String, Span> meaning() {
    Map<String, Span> values = byName();
    values.remove(OUTPUT_SHAPES);
    return values;
  }

  /** Equal for nodes with an equal {@link #meaning}, unless one stores an attribute twice. */
  public int hashOfMeaning() {
    if (meaningHash == 0) {
      for (int row = 0; row < count; row++) {
        meaningHash +=
            keys[row].equals(OUTPUT_SHAPES) ? 0 : keys[row].hashCode() ^ valueAt(row).hashCode();
      }
    }
    return meaningHash;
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

  /** Backwards, because the last of two entries with one key wins. */
  private int rowOf(String name) {
    for (int row = count - 1; row >= 0; row--) {
      if (keys[row].equals(name)) {
        return row;
      }
    }
    return ABSENT;
  }
}
