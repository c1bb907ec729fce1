package dev.graphmill.graph;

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
import org.jspecify.annotations.Nullable;

/**
 * The names and the bytes of the attributes that a node stores. This is enough to list and compare
 * them; {@link Attrs} decodes their values.
 */
public abstract sealed class StoredAttrs permits Attrs {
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
      return StoredAttrs.isAnnotation(key);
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

  private static final int USUAL_COUNT = 4;
  static final int ABSENT = -1;

  /** The node's fields from its first attribute to its last. */
  final Span fields;

  final byte[] data;
  private String[] keys = new String[USUAL_COUNT];

  /** The start and the end of each value, side by side. */
  int[] bounds = new int[2 * USUAL_COUNT];

  int count;
  private int meaningHash;
  private final boolean statesShapes;
  final boolean colocated;
  private final boolean otherwiseAnnotated;

  StoredAttrs(Span fields) {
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

  Span valueAt(int row) {
    return new Span(data, bounds[2 * row], bounds[2 * row + 1]);
  }

  private static boolean isAnnotation(String key) {
    return !key.isEmpty() && key.charAt(0) == '_';
  }

  int hashBesidesAnnotations() {
    int hash = 0;
    for (int row = 0; row < count; row++) {
      hash = isAnnotation(keys[row]) ? hash : 31 * hash + valueAt(row).hashCode();
    }
    return hash;
  }

  boolean equalsBesidesAnnotations(StoredAttrs other) {
    int mine = nextOwnRow(0);
    int theirs = other.nextOwnRow(0);
    while (mine < count
        && theirs < other.count
        && keys[mine].equals(other.keys[theirs])
        && valueAt(mine).equals(other.valueAt(theirs))) {
      mine = nextOwnRow(mine + 1);
      theirs = other.nextOwnRow(theirs + 1);
    }
    return mine == count && theirs == other.count;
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

  /** Backwards, because the last of two entries with one key wins. */
  int rowOf(String name) {
    for (int row = count - 1; row >= 0; row--) {
      if (keys[row].equals(name)) {
        return row;
      }
    }
    return ABSENT;
  }
}
