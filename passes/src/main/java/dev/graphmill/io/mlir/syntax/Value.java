package dev.graphmill.io.mlir.syntax;

import org.jspecify.annotations.Nullable;

/** A result of an operation, or an argument of a region. Each is one object. */
public final class Value {
  Type type;
  boolean used;
  Location location = Location.UNKNOWN;

  /** About where it is defined in the text. */
  private final int place;

  Value(Type type, int place) {
    this.type = type;
    this.place = place;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  /** Much cheaper than the hash that the JVM would make up. */
  @Override
  public int hashCode() {
    return place;
  }

  public Type type() {
    return type;
  }

  public boolean isUsed() {
    return used;
  }

  /** The name in an argument's location; empty if it has none. */
  public String name() {
    return location.name();
  }
}
