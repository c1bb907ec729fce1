package dev.graphmill.graph;

import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireReader;
import dev.graphmill.wire.WireWriter;
import java.util.BitSet;

/** Writes a graph back. What no edit touched is copied from the stored bytes. */
final class GraphWriter {
  private static final Span CARET = Span.of(new byte[] {'^'});

  private GraphWriter() {}

  static WireWriter graph(Graph graph) {
    WireWriter out = new WireWriter();
    writeNodes(out, Fields.GRAPH_NODE, graph.top());
    if (graph.hasLibrary || !graph.functions.isEmpty()) {
      WireWriter library = new WireWriter();
      for (GraphFunction function : graph.functions) {
        library.field(Fields.LIBRARY_FUNCTION, function(function));
      }
      out.field(Fields.GRAPH_LIBRARY, library.raw(graph.libraryRest));
    }
    return out.raw(graph.rest);
  }

  static WireWriter function(GraphFunction function) {
    Body body = function.body;
    if (body.version == 0) {
      return new WireWriter().raw(function.stored);
    }
    WireWriter out = new WireWriter().raw(function.headerFields());
    writeNodes(out, Fields.FUNCTION_NODE, body);
    for (int result : body.results()) {
      WireWriter entry = new WireWriter().field(Fields.MAP_KEY, body.nameBytes(result));
      writeReference(entry, Fields.MAP_VALUE, body, result, 0);
      out.field(Fields.FUNCTION_RET, entry);
    }
    for (int result : body.controlResults()) {
      out.field(
          Fields.FUNCTION_CONTROL_RET,
          new WireWriter()
              .field(Fields.MAP_KEY, body.nameBytes(result))
              .field(Fields.MAP_VALUE, body.nameBytes(body.inputNode(result, 0))));
    }
    return out;
  }

  /**
   * Stored nodes keep their order, and a new node goes just before the first that needs it. So a
   * sorted file stays sorted, which importers other than TensorFlow's often expect.
   */
  private static void writeNodes(WireWriter out, int field, Body body) {
    WireWriter scratch = new WireWriter();
    BitSet seen = new BitSet();
    IntList stack = new IntList();
    for (int root = 0; root < body.size(); root++) {
      if (body.isNode(root) && !seen.get(root)) {
        stack.add(root);
      }
      while (!stack.isEmpty()) {
        int node = stack.pop();
        if (node < 0) {
          writeNode(out, field, body, ~node, scratch);
        } else if (!seen.get(node)) {
          seen.set(node);
          stack.add(~node);
          for (int slot = body.inputCount(node) - 1; slot >= 0; slot--) {
            int producer = body.inputNode(node, slot);
            if (producer >= body.storedNodes && body.isNode(producer) && !seen.get(producer)) {
              stack.add(producer);
            }
          }
        }
      }
    }
  }

  private static void writeNode(
      WireWriter out, int field, Body body, int node, WireWriter scratch) {
    if (body.nodes.edited.get(node)) {
      scratch.clear();
      out.copiedField(field, node(scratch, body, node));
    } else {
      out.field(field, body.nodes.defs.get(node));
    }
  }

  static WireWriter node(Body body, int node) {
    return node(new WireWriter(), body, node);
  }

  private static WireWriter node(WireWriter out, Body body, int node) {
    out.field(Fields.NODE_NAME, body.nameBytes(node));
    out.field(Fields.NODE_OP, body.op(node).nameBytes());
    for (int slot = 0; slot < body.inputCount(node); slot++) {
      writeReference(out, Fields.NODE_INPUT, body, node, slot);
    }
    if (body.deviceId(node) != 0) {
      out.field(Fields.NODE_DEVICE, body.graph().devices.bytes(body.deviceId(node)));
    }
    WireReader reader = body.nodes.defs.get(node).reader();
    while (reader.next()) {
      if (!isInColumns(reader)) {
        out.raw(reader.whole());
      }
    }
    return out;
  }

  /** Whether the field of a {@code NodeDef} is one that the columns own. */
  static boolean isInColumns(WireReader reader) {
    return reader.wireType() == WireReader.BYTES && reader.field() <= Fields.NODE_DEVICE;
  }

  private static void writeReference(WireWriter out, int field, Body body, int node, int slot) {
    int producer = body.inputNode(node, slot);
    int port = body.inputPort(node, slot);
    Span name = body.nameBytes(producer);
    Span first = port == Body.CONTROL ? CARET : name;
    Span second = port == Body.CONTROL ? name : Ports.suffix(body, producer, port);
    out.header(field, first.length() + second.length()).raw(first).raw(second);
  }
}
