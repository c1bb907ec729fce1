package dev.graphmill.io.mlir.syntax;

import dev.graphmill.graph.Names;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The values that are visible at the cursor, by name. A region's own are forgotten at its end. */
final class Scopes {
  /** The values of {@code %name:count}, and what the name meant outside their region. */
  private record Definition(List<Value> values, int level, @Nullable Definition hidden) {}

  private final Cursor in;
  private final Map<String, Definition> visible = new HashMap<>();
  private final Deque<List<String>> namesByLevel = new ArrayDeque<>();

  Scopes(Cursor in) {
    this.in = in;
    open();
  }

  void open() {
    namesByLevel.push(new ArrayList<>());
  }

  void close() {
    for (String name : namesByLevel.pop()) {
      visible.computeIfPresent(name, (unused, definition) -> definition.hidden());
    }
  }

  void define(String name, List<Value> values, int offset) {
    Definition outer = visible.get(name);
    if (outer != null && outer.level() == namesByLevel.size()) {
      throw in.errorAt(offset, Names.shortened(name) + " is defined twice");
    }
    visible.put(name, new Definition(values, namesByLevel.size(), outer));
    namesByLevel.element().add(name);
  }

  /** Reads {@code %name} or {@code %name#1}. */
  Value use() {
    int start = in.offset();
    String name = in.markedName('%');
    Value value = find(name, start);
    if (value == null) {
      throw in.errorAt(start, Names.shortened(name) + " is not defined");
    }
    return value;
  }

  /** As {@link #use}, for a name that has just been read. Null if it is not defined. */
  @Nullable Value find(String name, int offset) {
    long index = in.adjacent() == '#' && in.take('#') ? in.natural() : 0;
    Definition definition = visible.get(name);
    if (definition == null) {
      return null;
    }
    if (index >= definition.values().size()) {
      throw in.errorAt(offset, Names.shortened(name) + " has no result " + index);
    }
    Value value = definition.values().get((int) index);
    value.used = true;
    return value;
  }
}
