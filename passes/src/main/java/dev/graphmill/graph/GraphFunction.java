package dev.graphmill.graph;

import dev.graphmill.ops.OpTable;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireReader;
import dev.graphmill.wire.WireWriter;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.OpDef;

/** One function of the library: its header and its body. */
public final class GraphFunction {
  final Span stored;
  final Body body;
  boolean headerChanged;
  private final Span nameBytes;
  private @Nullable String name;
  private @Nullable FunctionDef header;
  private @Nullable OpDef signature;
  private @Nullable Span headerFields;
  private @Nullable Attrs attrs;

  GraphFunction(Span name, Span stored, Body body) {
    this.nameBytes = name;
    this.stored = stored;
    this.body = body;
  }

  public String name() {
    if (name == null) {
      name = nameBytes.text();
    }
    return name;
  }

  public Body body() {
    return body;
  }

  public OpDef signature() {
    if (signature == null) {
      signature = header != null ? header.getSignature() : storedSignature();
    }
    return signature;
  }

  /** A message that occurs twice in the wire form is merged, as if its parts were one. */
  private OpDef storedSignature() {
    WireWriter parts = new WireWriter();
    WireReader reader = stored.reader();
    while (reader.next()) {
      if (reader.isBytes(Fields.FUNCTION_SIGNATURE)) {
        parts.raw(reader.span());
      }
    }
    return Span.of(parts.toArray()).parse(OpDef.parser());
  }

  /** The definition without its nodes, {@code ret} and {@code control_ret}. */
  public FunctionDef header() {
    if (header == null) {
      header = headerFields().parse(FunctionDef.parser());
    }
    return header;
  }

  /** The function's own attributes, which are stored in the same field as a node's. */
  public Attrs attrs() {
    if (attrs == null) {
      attrs = new Attrs(headerFields(), body.graph().ops.get(OpTable.MISSING));
    }
    return attrs;
  }

  /**
   * Whether the function declares that it implements a known operation, so that a converter or the
   * runtime may swap it.
   */
  public boolean isMarked() {
    return attrs().has("_implements") || attrs().has("api_implements");
  }

  /** The whole function as a generated message. This copies it. */
  public FunctionDef toProto() {
    return Span.of(GraphWriter.function(this).toArray()).parse(FunctionDef.parser());
  }

  Span headerFields() {
    if (headerFields == null) {
      headerFields = withoutBody(headerChanged ? Span.of(header().toByteArray()) : stored);
    }
    return headerFields;
  }

  private static Span withoutBody(Span definition) {
    WireWriter fields = new WireWriter();
    WireReader reader = definition.reader();
    while (reader.next()) {
      if (!reader.isBytes(Fields.FUNCTION_NODE)
          && !reader.isBytes(Fields.FUNCTION_RET)
          && !reader.isBytes(Fields.FUNCTION_CONTROL_RET)) {
        fields.raw(reader.whole());
      }
    }
    return Span.of(fields.toArray());
  }

  void setHeader(FunctionDef changed) {
    header = changed;
    headerChanged = true;
    signature = null;
    headerFields = null;
    attrs = null;
    body.version++;
  }
}
