package dev.graphmill.io.mlir.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A tensor type, or another type as if it were a scalar.
 *
 * @param element as MLIR spells it, such as {@code f32} or {@code !tf_type.resource}
 * @param sizes -1 for a size that is not known; null if the rank is not
 * @param contents what a resource or a variant is declared to hold
 */
public record Type(String element, @Nullable List<Long> sizes, List<Type> contents) {
  public static final Type CONTROL = scalar("!tf_executor.control");
  public static final Type TOKEN = scalar("!tf_executor.token");

  /** For a value of an op whose printed form is not understood. */
  public static final Type UNKNOWN = new Type("", null, List.of());

  static Type scalar(String element) {
    return new Type(element, List.of(), List.of());
  }

  public boolean isControl() {
    return element.equals(CONTROL.element);
  }
}
