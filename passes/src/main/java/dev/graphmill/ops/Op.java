package dev.graphmill.ops;

import dev.graphmill.wire.Span;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.OpDef;

/** An op's name and, when the catalogue or the function library has one, its definition. */
public final class Op {
  private final int id;
  private final String name;
  private final Span nameBytes;
  private final @Nullable Span serialized;

  /** Decoded on first use. A race decodes it twice, to equal values. */
  private volatile @Nullable OpSignature signature;

  Op(int id, Span name, @Nullable Span serialized) {
    this.id = id;
    this.name = name.text().intern();
    this.nameBytes = name;
    this.serialized = serialized;
  }

  /** Dense. Ids past the catalogue's belong to one graph: compare names across graphs. */
  public int id() {
    return id;
  }

  public String name() {
    return name;
  }

  public Span nameBytes() {
    return nameBytes;
  }

  /** Whether TensorFlow itself registers this op. False for custom ops and library functions. */
  public boolean isRegistered() {
    return serialized != null;
  }

  /** The registered definition, or the signature of the function of this name; else null. */
  public @Nullable OpSignature signature() {
    OpSignature known = signature;
    if (known == null && serialized != null) {
      known = new OpSignature(serialized.parse(OpDef.parser()));
      signature = known;
    }
    return known;
  }

  void define(@Nullable OpDef function) {
    signature = function == null ? null : new OpSignature(function);
  }

  @Override
  public String toString() {
    return name;
  }
}
