package dev.graphmill.io.mlir.syntax;

import dev.graphmill.wire.Span;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The value of an attribute, as the text has it. */
public sealed interface Attribute {
  /** An attribute that has a name and no value. */
  Attribute UNIT = new Unit();

  /** A number or a tensor, which can be the value of a constant. */
  sealed interface Typed extends Attribute {
    Type type();
  }

  /** See {@link #UNIT}. */
  record Unit() implements Attribute {}

  /** {@code true} or {@code false}. */
  record Flag(boolean value) implements Attribute {}

  /** A number as it is spelt, since only its type tells what hexadecimal digits mean. */
  record Numeral(String spelling, Type type) implements Typed {}

  /** A string, which may hold any bytes. */
  record Text(Span bytes) implements Attribute {}

  /** A type, such as the {@code f32} of {@code T = f32}. */
  record OfType(Type type) implements Attribute {}

  /** The sizes are as in {@link Type}. */
  record Shape(@Nullable List<Long> sizes) implements Attribute {}

  /** A reference to a function, with the attributes to instantiate it with. */
  record Symbol(String name, Map<String, Attribute> attributes) implements Attribute {}

  /** Stands for an attribute of the enclosing function. */
  record Placeholder(String name) implements Attribute {}

  /** {@code [a, b]} or {@code array<i32: 1, 2>}. */
  record Items(List<Attribute> items) implements Attribute {}

  /** Attributes by name, in braces. */
  record Dictionary(Map<String, Attribute> entries) implements Attribute {}

  /** A {@code dense<...>}, whose values lie between these offsets. They are decoded on demand. */
  record Dense(int start, int end, Type type) implements Typed {}

  /** A constant whose bytes are under this key at the end of the text, unless they were elided. */
  record Resource(String key, Type type) implements Typed {}

  /** A constant as a string of hexadecimal digits at this offset, which spell a TensorProto. */
  record Opaque(int start, Type type) implements Typed {}

  /** What only another dialect understands. */
  record Other(String text) implements Attribute {}
}
