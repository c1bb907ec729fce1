package dev.graphmill.graph;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.ops.OpTable;
import dev.graphmill.ops.Types;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.SpanIndex;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.tensorflow.proto.OpDef;

/** Turns one body's input texts into edges, and adds the stand-ins that they need. */
final class Linker {
  private static final int NONE = Body.NONE;
  private static final int MAX_PORT_DIGITS = 9;

  private final Body body;
  private final byte[] data;
  private final IntList inputBounds;
  private final int[] rowEnds;
  private final List<Span> resultEntries;
  private final List<Span> controlResultEntries;
  private final Map<Span, Integer> namedPorts = new HashMap<>();

  /** The port of the reference that {@link #resolve} saw last. */
  private int port;

  private boolean hasCaretNames;
  private boolean hasNamesLikePorts;

  Linker(
      Body body,
      byte[] data,
      IntList inputBounds,
      int[] rowEnds,
      List<Span> resultEntries,
      List<Span> controlResultEntries) {
    this.body = body;
    this.data = data;
    this.inputBounds = inputBounds;
    this.rowEnds = rowEnds;
    this.resultEntries = resultEntries;
    this.controlResultEntries = controlResultEntries;
  }

  void link() {
    GraphFunction function = body.function();
    int arguments = function == null ? 0 : function.signature().getInputArgCount();
    body.edges = new EdgeColumns(rowEnds.length, inputBounds.size() / 2);
    body.nameIndex = body.newNameIndex(rowEnds.length + arguments);
    for (int node = 0; node < rowEnds.length; node++) {
      index(node);
    }
    if (function != null) {
      addArguments(function.signature());
    }
    for (int node = 0; node < rowEnds.length; node++) {
      linkInputs(node, node == 0 ? 0 : rowEnds[node - 1], rowEnds[node]);
    }
    body.edges.poolSize = inputBounds.size() / 2;
    if (function != null) {
      addResults(function.signature());
    }
  }

  private void index(int node) {
    Span name = body.nameBytes(node);
    int earlier = body.nameIndex.putIfAbsent(name.data(), name.start(), name.end(), node);
    if (node < rowEnds.length && name.length() > 0) {
      hasCaretNames |= data[name.start()] == '^';
      hasNamesLikePorts |= portDigitsStart(name.start(), name.end()) != NONE;
    }
    if (earlier != SpanIndex.ABSENT && body.firstDuplicate == NONE) {
      body.firstDuplicate = node;
    }
  }

  private void addArguments(OpDef signature) {
    body.rewritable = signature.getAttrCount() == 0;
    for (OpDef.ArgDef arg : signature.getInputArgList()) {
      Span attrs = NodeSpec.of("").attr("T", Types.forNumber(arg.getTypeValue())).encode();
      int node = addStandIn(OpTable.ARGUMENT, bytes(arg.getName()), attrs);
      body.arguments.add(node);
      index(node);
    }
  }

  private void addResults(OpDef signature) {
    Map<Span, Span> results = entries(resultEntries);
    for (OpDef.ArgDef arg : signature.getOutputArgList()) {
      Span name = bytes(arg.getName());
      Span reference = results.remove(name);
      int producer =
          reference == null ? missing(name) : resolve(reference.start(), reference.end());
      int node = addStandIn(OpTable.RESULT, name, Span.EMPTY);
      body.edges.link(node, producer, reference == null ? 0 : port);
      body.results.add(node);
      body.rewritable &= reference != null && port != Body.CONTROL;
    }
    body.rewritable &= results.isEmpty(); // the writer would lose entries that name no output
    entries(controlResultEntries)
        .forEach(
            (name, target) -> {
              int producer = findOrMissing(target.start(), target.end());
              int node = addStandIn(OpTable.CONTROL_RESULT, name, Span.EMPTY);
              body.edges.link(node, producer, Body.CONTROL);
              body.controlResults.add(node);
            });
  }

  private static Map<Span, Span> entries(List<Span> serialized) {
    Map<Span, Span> entries = new LinkedHashMap<>();
    for (Span span : serialized) {
      Attrs.Entry entry = Attrs.Entry.of(span);
      entries.put(entry.key(), entry.value());
    }
    return entries;
  }

  /** Data inputs come first in the row, however the file has them. */
  private void linkInputs(int node, int firstInput, int endInput) {
    int dataCount = 0;
    for (int input = firstInput; input < endInput; input++) {
      dataCount += isControl(inputBounds.get(2 * input), inputBounds.get(2 * input + 1)) ? 0 : 1;
    }
    int nextData = firstInput;
    int nextControl = firstInput + dataCount;
    for (int input = firstInput; input < endInput; input++) {
      int producer = resolve(inputBounds.get(2 * input), inputBounds.get(2 * input + 1));
      int edge = port == Body.CONTROL ? nextControl++ : nextData++;
      body.edges.producers[edge] = producer;
      body.edges.ports[edge] = port;
    }
    body.edges.rowStart[node] = firstInput;
    body.edges.rowSize[node] = endInput - firstInput;
    body.edges.dataCount[node] = dataCount;
  }

  /** An illegal name may itself start with a caret, and then the whole text is the name. */
  private boolean isControl(int start, int end) {
    return end > start && data[start] == '^' && !(hasCaretNames && find(start, end) != NONE);
  }

  private int resolve(int start, int end) {
    if (isControl(start, end)) {
      port = Body.CONTROL;
      return findOrMissing(start + 1, end);
    }
    port = 0;
    int digits = portDigitsStart(start, end);
    if (digits == NONE || hasNamesLikePorts) {
      int whole = find(start, end);
      if (whole != NONE) {
        return whole;
      }
    }
    int nameEnd = digits == NONE ? end : digits - 1;
    int index = digits == NONE ? NONE : parsePort(digits, end);
    if (body.function() == null) {
      port = Math.max(0, index);
      return findOrMissing(start, nameEnd);
    }
    return resolveInFunction(start, nameEnd, end, index);
  }

  /** A reference is {@code node:arg:index}; rarely {@code node:arg} or {@code argument:index}. */
  private int resolveInFunction(int start, int nameEnd, int end, int index) {
    int colon = nameEnd - 1;
    while (colon >= start && data[colon] != ':') {
      colon--;
    }
    boolean namesArg = colon >= start;
    int producerEnd = namesArg ? colon : nameEnd;
    int producer = findOrMissing(start, producerEnd);
    port =
        namesArg ? Ports.resolve(body, producer, new Span(data, colon + 1, nameEnd), index) : NONE;
    if (port == NONE) {
      // Only an unknown op's single output is safe to move around as text.
      body.rewritable &= namesArg && index != NONE && body.op(producer).signature() == null;
      port =
          namedPorts.computeIfAbsent(
              new Span(data, producerEnd, end),
              text -> {
                body.namedPorts.add(text);
                return Body.FIRST_NAMED_PORT + body.namedPorts.size() - 1;
              });
    }
    return producer;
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

  private int find(int start, int end) {
    return body.nameIndex.get(data, start, end);
  }

  private int findOrMissing(int start, int end) {
    int node = start == end ? NONE : find(start, end);
    return node == NONE ? missing(start == end ? Span.EMPTY : new Span(data, start, end)) : node;
  }

  private int missing(Span name) {
    int node = addStandIn(OpTable.MISSING, name, Span.EMPTY);
    body.nameIndex.putIfAbsent(name.data(), name.start(), name.end(), node);
    return node;
  }

  private int addStandIn(int op, Span name, Span attrs) {
    body.edges.addRow();
    return body.nodes.add(op, name, attrs, 0);
  }

  private static Span bytes(String text) {
    return Span.of(text.getBytes(UTF_8));
  }
}
