package dev.graphmill.graph;

import dev.graphmill.limits.Limits;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireReader;
import java.util.ArrayList;
import java.util.List;
import org.tensorflow.proto.GraphDef;

/**
 * Splits a graph into bodies and fills their node columns. Inputs stay text for the {@link Linker}.
 */
final class GraphParser {
  private final Graph graph;
  private final NodeParser nodeParser;
  private final List<Linker> linkers = new ArrayList<>();

  private long nodeCount;
  private long topNodes;
  private long topEdges;
  private long topControls;

  GraphParser(Graph graph, Span file) {
    this.graph = graph;
    this.nodeParser = new NodeParser(graph, file);
  }

  List<Linker> linkers() {
    return linkers;
  }

  GraphCounts counts() {
    long functionControls = nodeParser.controlInputs - topControls;
    return new GraphCounts(
        topNodes,
        graph.functions.size(),
        nodeCount - topNodes,
        topEdges - topControls,
        topControls,
        nodeParser.inputBounds.size() / 2 - topEdges - functionControls,
        functionControls,
        nodeParser.constBytes,
        nodeParser.allNamed);
  }

  Body parseGraph(Span graphDef) {
    List<Span> libraries = new ArrayList<>();
    WireReader reader = graphDef.reader();
    while (reader.next()) {
      if (reader.isBytes(Fields.GRAPH_NODE)) {
        addNode(reader);
      } else if (reader.isBytes(Fields.GRAPH_LIBRARY)) {
        libraries.add(reader.span());
      } else {
        keepGraphField(reader);
      }
    }
    Body top = endBody(0);
    topNodes = nodeCount;
    topEdges = nodeParser.inputBounds.size() / 2;
    topControls = nodeParser.controlInputs;
    libraries.forEach(this::parseLibrary);
    return top;
  }

  private void keepGraphField(WireReader reader) {
    graph.rest.raw(reader.whole());
    if (reader.isBytes(Fields.GRAPH_VERSIONS)) {
      WireReader versions = reader.span().reader();
      while (versions.next()) {
        graph.producer =
            versions.isVarint(Fields.VERSIONS_PRODUCER) ? (int) versions.number() : graph.producer;
      }
    } else if (reader.isBytes(GraphDef.DEBUG_INFO_FIELD_NUMBER)) {
      reader.whole().parse(GraphDef.parser()); // rare, so the generated parser checks it
    }
    WireSchema.GRAPH_REST.checkField(reader, 0);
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
    int standIns = 0;
    Span name = Span.EMPTY;
    WireReader reader = definition.reader();
    while (reader.next()) {
      if (reader.isBytes(Fields.FUNCTION_NODE)) {
        addNode(reader);
        continue;
      }
      if (reader.isBytes(Fields.FUNCTION_SIGNATURE)) {
        WireReader signature = reader.span().reader();
        while (signature.next()) {
          name = signature.isBytes(Fields.SIGNATURE_NAME) ? signature.span() : name;
          standIns++; // an argument, a result or a control result, nearly always
        }
      }
      WireSchema.FUNCTION_HEADER.checkField(reader, 2);
    }
    Body body = endBody(standIns);
    GraphFunction function = new GraphFunction(name, definition, body);
    body.function = function;
    return function;
  }

  private void addNode(WireReader reader) {
    if (++nodeCount > Limits.NODES) {
      throw Limits.tooManyNodes();
    }
    nodeParser.parse(reader.start(), reader.end());
  }

  private Body endBody(int standIns) {
    Linker linker = nodeParser.takeBody(standIns);
    linkers.add(linker);
    return linker.body;
  }
}
