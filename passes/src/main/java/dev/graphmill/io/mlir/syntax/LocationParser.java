package dev.graphmill.io.mlir.syntax;

import dev.graphmill.graph.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads {@code loc(...)} and the aliases of locations. */
final class LocationParser {
  private final Cursor in;
  private final Map<String, String> nameByAlias = new HashMap<>();
  private final List<Location> unresolved = new ArrayList<>();

  LocationParser(Cursor in) {
    this.in = in;
  }

  /** The location at the cursor, if there is one. */
  Location optional() {
    if (!in.takeWord("loc")) {
      return Location.UNKNOWN;
    }
    Location location = bracketed();
    if (!location.aliases.isEmpty()) {
      unresolved.add(location);
    }
    return location;
  }

  /**
   * An alias refers only to earlier ones, so a chain of any length is followed a step at a time.
   */
  void define(String alias) {
    in.expect("loc");
    Location location = bracketed();
    resolve(location);
    nameByAlias.put(alias, location.name);
  }

  boolean defines(String alias) {
    return nameByAlias.containsKey(alias);
  }

  /** Gives the locations their names, once every alias has been read. */
  void finish() {
    unresolved.forEach(this::resolve);
  }

  private void resolve(Location location) {
    for (Location.Alias alias : location.aliases) {
      String name = nameByAlias.get(alias.name());
      if (name == null) {
        throw in.errorAt(alias.offset(), "the location " + alias.name() + " is not defined");
      }
      if (!name.isEmpty()) {
        location.name = name;
        return;
      }
    }
  }

  private Location bracketed() {
    Location location = new Location();
    in.expect('(');
    read(location);
    in.expect(')');
    return location;
  }

  private void read(Location into) {
    in.descend();
    if (in.peek() == '#') {
      int offset = in.offset();
      String alias = in.markedName('#');
      if (into.name.isEmpty()) {
        into.aliases.add(new Location.Alias(alias, offset));
      }
    } else if (in.peek() == '"') {
      readNameOrFile(into);
    } else if (in.takeWord("callsite")) {
      in.expect('(');
      read(into);
      in.expect("at");
      read(new Location()); // The caller's name is not the op's.
      in.expect(')');
    } else if (in.takeWord("fused")) {
      if (in.peek() == '<') {
        in.skipBrackets();
      }
      in.expect('[');
      in.listUntil(']', () -> read(into));
    } else if (!in.takeWord("unknown")) {
      throw in.expected("a location");
    }
    in.ascend();
  }

  private void readNameOrFile(Location into) {
    String name = in.string().text();
    if (in.peek() == ':') {
      // A line and a column, or a range of them.
      while (in.take(':') || in.takeWord("to")) {
        if (Cursor.isDigit(in.peek())) {
          in.natural();
        }
      }
      return;
    }
    // TensorFlow also records the op's type, as "MatMul:", and the function, as "name@function".
    if (into.name.isEmpty() && !name.endsWith(":")) {
      int function = name.indexOf('@');
      into.name = Names.shortened(function < 0 ? name : name.substring(0, function));
    }
    if (in.take('(')) {
      read(into);
      in.expect(')');
    }
  }
}
