package dev.graphmill.graph;

import dev.graphmill.ops.OpTable;
import dev.graphmill.ops.Types;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.SpanColumn;
import dev.graphmill.wire.SpanIndex;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Turns one body's input texts into edges, and adds the stand-ins that they need. */
final class Linker {
  private static final int NONE = Body.NONE;
  private static final int MAX_PORT_DIGITS = 9;

  /** The definition of an argument's stand-in, by type number: one attribute, "T". */
  private static final Map<Integer, Span> ARGUMENT_DEFS = new ConcurrentHashMap<>();

  final Body body;
  private final SpanColumn names;
  private final byte[] data;
  private final IntList inputBounds;
  private final int[] firstInputs;
  private @Nullable Map<Span, Integer> namedPorts;
  private boolean hasCaretNames;
  private boolean hasNamesLikePorts;

  /** The port of the reference that {@link #resolve} saw last. */
  private int port;

  Linker(Body body, byte[] data, IntList inputBounds, int[] firstInputs) {
    this.body = body;
    this.names = body.nodes.names;
    this.data = data;
    this.inputBounds = inputBounds;
    this.firstInputs = firstInputs;
  }

  void link() {
    int count = body.storedNodes;
    int capacity = body.nodes.ops.length;
    int inputs = firstInputs[count] - firstInputs[0];
    body.edges = new EdgeColumns(count, capacity, inputs + capacity - count);
    body.nameIndex = new SpanIndex(names, capacity);
    for (int node = 0; node < count; node++) {
      index(node);
      int start = names.start(node);
      hasCaretNames |= names.end(node) > start && data[start] == '^';
      hasNamesLikePorts |= portDigitsStart(start, names.end(node)) != NONE;
    }
    GraphFunction function = body.function();
    FunctionEnds ends = function == null ? null : new FunctionEnds(function.stored);
    if (ends != null) {
      addArguments(ends);
    }
    for (int node = 0; node < count; node++) {
      linkInputs(node);
    }
    body.edges.poolSize = inputs;
    if (ends != null) {
      addResults(ends);
    }
  }

  private void index(int node) {
    if (body.nameIndex.add(node) != SpanIndex.ABSENT && body.firstDuplicate == NONE) {
      body.firstDuplicate = node;
    }
  }

  private void addArguments(FunctionEnds ends) {
    body.rewritable = !ends.isGeneric;
    for (int slot = 0; slot < ends.argumentNames.size(); slot++) {
      Span def =
          ARGUMENT_DEFS.computeIfAbsent(
              ends.argumentTypes.get(slot),
              type -> NodeSpec.of("").attr("T", Types.forNumber(type)).encode());
      int node = addStandIn(OpTable.ARGUMENT, ends.argumentNames.get(slot), def);
      body.arguments.add(node);
      index(node);
    }
  }

  private void addResults(FunctionEnds ends) {
    for (Span name : ends.resultNames) {
      Span reference = ends.results.remove(name);
      int producer =
          reference == null ? missing(name) : resolve(reference.start(), reference.end(), NONE);
      int node = addStandIn(OpTable.RESULT, name, Span.EMPTY);
      body.edges.link(node, producer, reference == null ? 0 : port);
      body.results.add(node);
      body.rewritable &= reference != null && port != Body.CONTROL;
    }
    body.rewritable &= ends.results.isEmpty(); // the writer would lose entries that name no output
    ends.controlResults.forEach(
        (name, target) -> {
          int producer = findOrMissing(target.start(), target.end(), NONE);
          int node = addStandIn(OpTable.CONTROL_RESULT, name, Span.EMPTY);
          body.edges.link(node, producer, Body.CONTROL);
          body.controlResults.add(node);
        });
  }

  /** Data inputs come first in the row, however the file has them. */
  private void linkInputs(int node) {
    EdgeColumns edges = body.edges;
    int rowStart = firstInputs[node] - firstInputs[0];
    int nextData = rowStart;
    int edge = rowStart;
    for (int input = firstInputs[node]; input < firstInputs[node + 1]; input++, edge++) {
      int producer = resolve(inputBounds.get(2 * input), inputBounds.get(2 * input + 1), node - 1);
      int place = port == Body.CONTROL ? edge : nextData++;
      if (place != edge && body.firstMisordered == NONE) {
        body.firstMisordered = node;
      }
      edges.producers[edge] = edges.producers[place]; // a control input that came too early
      edges.ports[edge] = Body.CONTROL;
      edges.producers[place] = producer;
      edges.ports[place] = port;
    }
    edges.rowStart[node] = rowStart;
    edges.rowSize[node] = edge - rowStart;
    edges.dataCount[node] = nextData - rowStart;
  }

  /** An illegal name may start with a caret or end like a port. Then the whole text is the name. */
  private int resolve(int start, int end, int likely) {
    port = 0;
    if (hasCaretNames || hasNamesLikePorts) {
      int whole = find(start, end, NONE);
      if (whole != NONE) {
        return whole;
      }
    }
    if (end > start && data[start] == '^') {
      port = Body.CONTROL;
      return findOrMissing(start + 1, end, likely);
    }
    int digits = portDigitsStart(start, end);
    if (digits != NONE) {
      int index = parsePort(digits, end);
      port = index;
      return body.function == null
          ? findOrMissing(start, digits - 1, likely)
          : resolveInFunction(start, digits - 1, end, index, likely);
    }
    if (body.function == null) {
      return findOrMissing(start, end, likely);
    }
    int argument = find(start, end, NONE);
    return argument != NONE ? argument : resolveInFunction(start, end, end, NONE, NONE);
  }

  /** A reference is {@code node:arg:index}; rarely {@code node:arg} or {@code argument:index}. */
  private int resolveInFunction(int start, int nameEnd, int end, int index, int likely) {
    int colon = nameEnd - 1;
    while (colon >= start && data[colon] != ':') {
      colon--;
    }
    boolean namesArg = colon >= start;
    int producerEnd = namesArg ? colon : nameEnd;
    int producer = findOrMissing(start, producerEnd, likely);
    port =
        namesArg ? Ports.resolve(body, producer, new Span(data, colon + 1, nameEnd), index) : NONE;
    if (port == NONE) {
      // Only an unknown op's single output is safe to move around as text.
      body.rewritable &= namesArg && index != NONE && body.op(producer).signature() == null;
      port = namedPort(new Span(data, producerEnd, end));
    }
    return producer;
  }

  private int namedPort(Span text) {
    namedPorts = namedPorts == null ? new HashMap<>() : namedPorts;
    Integer known = namedPorts.putIfAbsent(text, body.namedPorts.size());
    if (known == null) {
      body.namedPorts.add(text);
    }
    return Body.FIRST_NAMED_PORT + (known == null ? body.namedPorts.size() - 1 : known);
  }

  /** Where the digits of a trailing {@code :12} start, or NONE. */
  private int portDigitsStart(int start, int end) {
    int at = end;
    while (at > start && data[at - 1] >= '0' && data[at - 1] <= '9') {
      at--;
    }
    boolean found = at < end && end - at <= MAX_PORT_DIGITS && at > start && data[at - 1] == ':';
    return found ? at : NONE;
  }

  private int parsePort(int start, int end) {
    int value = 0;
    for (int at = start; at < end; at++) {
      value = 10 * value + data[at] - '0';
    }
    return value;
  }

  /** Most inputs name the node just before, which takes no hashing to see. */
  private int find(int start, int end, int likely) {
    if (likely >= 0 && body.firstDuplicate == NONE && names.matches(likely, data, start, end)) {
      return likely;
    }
    return body.nameIndex.get(data, start, end);
  }

  private int findOrMissing(int start, int end, int likely) {
    int node = find(start, end, likely);
    return node == NONE ? missing(new Span(data, start, end)) : node;
  }

  private int missing(Span name) {
    int node = addStandIn(OpTable.MISSING, name, Span.EMPTY);
    body.nameIndex.add(node);
    return node;
  }

  private int addStandIn(int op, Span name, Span def) {
    body.edges.addRow();
    return body.nodes.add(op, name, def, 0);
  }
}
