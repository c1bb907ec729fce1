package dev.graphmill.graph;

import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.OpDef;

/** One function of the library: its header and its body. */
public final class GraphFunction {
  /** Attributes by which a converter or the runtime recognises a function and may swap it. */
  private static final List<String> MARKERS = List.of("_implements", "api_implements");

  final Span stored;
  final Body body;
  boolean headerChanged;
  private final WireWriter storedHeader;
  private @Nullable FunctionDef header;

  GraphFunction(Span stored, WireWriter storedHeader, Body body) {
    this.stored = stored;
    this.storedHeader = storedHeader;
    this.body = body;
  }

  public String name() {
    return signature().getName();
  }

  public Body body() {
    return body;
  }

  public OpDef signature() {
    return header().getSignature();
  }

  /** The definition without its nodes, {@code ret} and {@code control_ret}. */
  public FunctionDef header() {
    if (header == null) {
      header = Span.of(storedHeader.toArray()).parse(FunctionDef.parser());
    }
    return header;
  }

  /** Whether the function declares that it implements a known operation. */
  public boolean isMarked() {
    return MARKERS.stream().anyMatch(header()::containsAttr);
  }

  /** The whole function as a generated message. This copies it. */
  public FunctionDef toProto() {
    return Span.of(GraphWriter.function(this).toArray()).parse(FunctionDef.parser());
  }

  WireWriter headerFields() {
    return headerChanged ? new WireWriter().raw(Span.of(header().toByteArray())) : storedHeader;
  }

  void setHeader(FunctionDef changed) {
    header = changed;
    headerChanged = true;
    body.version++;
  }
}
