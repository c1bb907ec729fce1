package dev.graphmill.graph;

import static java.util.Objects.requireNonNull;

import dev.graphmill.limits.Limits;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireReader;
import dev.graphmill.wire.WireWriter;
import java.util.ArrayList;
import java.util.List;
import org.tensorflow.proto.GraphDef;

/** Fills the node columns from the wire. Inputs stay text until the {@link Linker} runs. */
final class GraphParser {
  private static final int NAME = Fields.NODE_NAME << 3 | WireReader.BYTES;
  private static final int OP = Fields.NODE_OP << 3 | WireReader.BYTES;
  private static final int INPUT = Fields.NODE_INPUT << 3 | WireReader.BYTES;
  private static final int DEVICE = Fields.NODE_DEVICE << 3 | WireReader.BYTES;
  private static final int CONST = requireNonNull(OpCatalogue.named("Const")).id();

  private final Graph graph;
  private final byte[] data;
  private final WireReader fields;
  private final List<Linker> linkers = new ArrayList<>();
  private long nodeCount;
  private long edgeCount;
  private long controlCount;
  private long constBytes;
  private long topNodes;
  private long topEdges;
  private long topControls;
  private boolean allNamed = true;

  GraphParser(Graph graph, byte[] data) {
    this.graph = graph;
    this.data = data;
    this.fields = new WireReader(data, 0, 0);
  }

  List<Linker> linkers() {
    return linkers;
  }

  GraphCounts counts() {
    long functionControls = controlCount - topControls;
    return new GraphCounts(
        topNodes,
        graph.functions.size(),
        nodeCount - topNodes,
        topEdges - topControls,
        topControls,
        edgeCount - topEdges - functionControls,
        functionControls,
        constBytes,
        allNamed);
  }

  Body parseGraph(Span graphDef) {
    IntList nodeBounds = new IntList(256);
    List<Span> libraries = new ArrayList<>();
    WireReader reader = graphDef.reader();
    while (reader.next()) {
      if (reader.isBytes(Fields.GRAPH_NODE)) {
        addNode(nodeBounds, reader);
      } else if (reader.isBytes(Fields.GRAPH_LIBRARY)) {
        libraries.add(reader.span());
      } else {
        if (reader.isBytes(Fields.GRAPH_VERSIONS)) {
          readProducer(reader.span());
        } else if (reader.isBytes(GraphDef.DEBUG_INFO_FIELD_NUMBER)) {
          reader.whole().parse(GraphDef.parser()); // rare, so the generated parser checks it
        }
        graph.rest.raw(reader.whole());
        WireSchema.GRAPH_REST.checkField(reader, 0);
      }
    }
    Body top = parseBody(nodeBounds, List.of(), List.of());
    topNodes = nodeCount;
    topEdges = edgeCount;
    topControls = controlCount;
    libraries.forEach(this::parseLibrary);
    return top;
  }

  private void readProducer(Span versions) {
    WireReader reader = versions.reader();
    while (reader.next()) {
      if (reader.isVarint(Fields.VERSIONS_PRODUCER)) {
        graph.producer = (int) reader.number();
      }
    }
  }

  private void parseLibrary(Span library) {
    graph.hasLibrary = true;
    WireReader reader = library.reader();
    while (reader.next()) {
      if (reader.isBytes(Fields.LIBRARY_FUNCTION)) {
        if (graph.functions.size() == Limits.NODES) {
          throw Limits.tooManyNodes();
        }
        graph.functions.add(parseFunction(reader.span()));
      } else {
        graph.libraryRest.raw(reader.whole());
        WireSchema.LIBRARY_REST.checkField(reader, 1);
      }
    }
  }

  GraphFunction parseFunction(Span definition) {
    IntList nodeBounds = new IntList(32);
    List<Span> results = new ArrayList<>();
    List<Span> controlResults = new ArrayList<>();
    WireWriter header = new WireWriter();
    WireReader reader = definition.reader();
    while (reader.next()) {
      if (reader.isBytes(Fields.FUNCTION_NODE)) {
        addNode(nodeBounds, reader);
      } else if (reader.isBytes(Fields.FUNCTION_RET)) {
        results.add(reader.span());
      } else if (reader.isBytes(Fields.FUNCTION_CONTROL_RET)) {
        controlResults.add(reader.span());
      } else {
        header.raw(reader.whole());
      }
      WireSchema.FUNCTION_HEADER.checkField(reader, 2);
    }
    Body body = parseBody(nodeBounds, results, controlResults);
    GraphFunction function = new GraphFunction(definition, header, body);
    body.function = function;
    return function;
  }

  private void addNode(IntList nodeBounds, WireReader reader) {
    if (++nodeCount > Limits.NODES) {
      throw Limits.tooManyNodes();
    }
    nodeBounds.add(reader.start());
    nodeBounds.add(reader.end());
  }

  private Body parseBody(IntList nodeBounds, List<Span> results, List<Span> controlResults) {
    int count = nodeBounds.size() / 2;
    NodeColumns nodes = new NodeColumns(data, count);
    IntList inputBounds = new IntList(4 * count);
    int[] rowEnds = new int[count];
    for (int node = 0; node < count; node++) {
      parseNode(nodes, node, nodeBounds.get(2 * node), nodeBounds.get(2 * node + 1), inputBounds);
      rowEnds[node] = inputBounds.size() / 2;
    }
    nodes.size = count;
    edgeCount += inputBounds.size() / 2;
    Body body = new Body(graph, nodes);
    linkers.add(new Linker(body, data, inputBounds, rowEnds, results, controlResults));
    return body;
  }

  private void parseNode(NodeColumns nodes, int node, int start, int end, IntList inputBounds) {
    int op = Body.NONE;
    boolean named = false;
    WireReader reader = fields;
    reader.reset(start, end);
    while (reader.next()) {
      switch (reader.tag()) {
        case NAME -> {
          reader.requireText();
          nodes.names.setInFile(node, reader.start(), reader.end());
          named = reader.end() > reader.start();
        }
        case OP -> op = graph.ops.intern(data, reader.start(), reader.end());
        case INPUT -> {
          reader.requireText();
          inputBounds.add(reader.start());
          inputBounds.add(reader.end());
          if (reader.end() > reader.start() && data[reader.start()] == '^') {
            controlCount++;
          }
        }
        case DEVICE ->
            nodes.devices[node] = graph.devices.intern(data, reader.start(), reader.end());
        default -> WireSchema.NODE_REST.checkField(reader, 1);
      }
    }
    allNamed &= named;
    nodes.ops[node] = op == Body.NONE ? graph.ops.intern("") : op;
    nodes.defs.setInFile(node, start, end);
    if (op == CONST) {
      constBytes +=
          new Attrs(new Span(data, start, end), graph.ops.get(op)).tensorBytes("value").length();
    }
  }
}
