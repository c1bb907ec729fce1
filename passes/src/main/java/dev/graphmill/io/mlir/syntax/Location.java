package dev.graphmill.io.mlir.syntax;

import java.util.ArrayList;
import java.util.List;

/**
 * The one thing that a graph takes from a location: the first name in it. That may lie behind an
 * alias which the text defines further down.
 */
final class Location {
  static final Location UNKNOWN = new Location();

  /** A use of an alias, and where it stands. */
  record Alias(String name, int offset) {}

  /** Those that come before the first name. */
  final List<Alias> aliases = new ArrayList<>(0);

  String name = "";

  String name() {
    return name;
  }
}
