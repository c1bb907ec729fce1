package dev.graphmill.graph;

import static java.util.Objects.requireNonNull;

import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.wire.Bytes;
import dev.graphmill.wire.RecentFields;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.SpanColumn;
import dev.graphmill.wire.WireReader;
import java.util.List;

/**
 * Reads single nodes into a body's columns, and checks all of their bytes. This is the hot loop.
 */
final class NodeParser {
  private static final int NAME = Fields.NODE_NAME << 3 | WireReader.BYTES;
  private static final int OP = Fields.NODE_OP << 3 | WireReader.BYTES;
  private static final int INPUT = Fields.NODE_INPUT << 3 | WireReader.BYTES;
  private static final int DEVICE = Fields.NODE_DEVICE << 3 | WireReader.BYTES;
  private static final int ATTR = Fields.NODE_ATTR << 3 | WireReader.BYTES;
  private static final int KEY = Fields.MAP_KEY << 3 | WireReader.BYTES;
  private static final String VALUE = "value";
  private static final int CONST = requireNonNull(OpCatalogue.named("Const")).id();

  /** The start and end of every input text so far. */
  final IntList inputBounds;

  // The body being read. They are copied out at its end, when its size is known.
  private final IntList ops;
  private final IntList devices;
  private final IntList nameBounds;
  private final IntList defBounds;
  private final IntList firstInputs;

  long controlInputs;
  long constBytes;
  boolean allNamed = true;

  private final Graph graph;
  private final byte[] data;
  private final WireReader reader;
  private final RecentFields recent;

  NodeParser(Graph graph, Span file) {
    this.graph = graph;
    this.data = file.data();
    this.reader = new WireReader(data, 0, 0);
    this.recent = new RecentFields(file);
    int expected = Math.min(1024, file.length() / 64);
    inputBounds = new IntList(4 * expected);
    ops = new IntList(expected);
    devices = new IntList(expected);
    nameBounds = new IntList(2 * expected);
    defBounds = new IntList(2 * expected);
    firstInputs = new IntList(expected);
  }

  /** Ends a body: the nodes read since the last one, with room for its stand-ins. */
  Linker takeBody(int standIns) {
    int capacity = ops.size() + standIns;
    NodeColumns nodes =
        new NodeColumns(
            ops.size(),
            ops.toArray(capacity),
            devices.toArray(capacity),
            new SpanColumn(data, nameBounds.toArray(2 * capacity)),
            new SpanColumn(data, defBounds.toArray(2 * capacity)));
    firstInputs.add(inputBounds.size() / 2);
    Linker linker = new Linker(new Body(graph, nodes), data, inputBounds, firstInputs.toArray());
    List.of(ops, devices, nameBounds, defBounds, firstInputs).forEach(IntList::clear);
    return linker;
  }

  void parse(int start, int end) {
    byte[] bytes = data;
    firstInputs.add(inputBounds.size() / 2);
    int nameStart = 0;
    int nameEnd = 0;
    int device = 0;
    int op = Body.NONE;
    int valueBytes = 0;
    int textEnd = start;
    for (int at = start; at < end; ) {
      // The position stays in a register for the usual field, with a one-byte tag and length.
      int tag = bytes[at];
      int from = at + 2;
      int to = from <= end ? from + bytes[at + 1] : Body.NONE;
      if ((tag & 0x87) != WireReader.BYTES || tag < NAME || to < from || to > end) {
        readField(at, end);
        tag = reader.tag();
        from = reader.start();
        to = reader.end();
      }
      if (tag == INPUT) {
        inputBounds.add(from, to);
        controlInputs += to > from && bytes[from] == '^' ? 1 : 0;
        textEnd = to;
      } else if (tag == NAME) {
        nameStart = from;
        nameEnd = to;
        textEnd = to;
      } else {
        int number = recent.get(at, to);
        number = number == RecentFields.ABSENT ? decode(at, to) : number;
        if (tag == ATTR) {
          valueBytes += number;
        } else if (tag == OP) {
          op = number;
        } else if (tag == DEVICE) {
          device = number;
        }
      }
      at = to;
    }
    if (!Bytes.isAscii(bytes, start, textEnd)) {
      checkTexts(start, textEnd);
    }
    allNamed &= nameEnd > nameStart;
    ops.add(op == Body.NONE ? graph.ops.intern(Span.EMPTY) : op);
    devices.add(device);
    nameBounds.add(nameStart, nameEnd);
    defBounds.add(start, end);
    constBytes += op == CONST ? valueBytes : 0;
  }

  private void readField(int start, int end) {
    reader.reset(start, end);
    reader.next();
  }

  /** An op's or a device's id, or the size of the tensor in an attribute named "value"; else 0. */
  private int decode(int start, int end) {
    readField(start, end);
    Span value = reader.span();
    int number = 0;
    if (reader.tag() == OP || reader.tag() == DEVICE) {
      reader.requireText();
      number = reader.tag() == OP ? graph.ops.intern(value) : graph.devices.intern(value);
    } else {
      boolean isAttr = reader.tag() == ATTR;
      WireSchema.NODE_REST.checkField(reader, 1);
      if (isAttr && isValueAttr(value)) {
        number = value.field(Fields.MAP_VALUE).field(Fields.ATTR_TENSOR).length();
      }
    }
    recent.put(start, end, number);
    return number;
  }

  private boolean isValueAttr(Span entry) {
    // Every writer puts the key first, and most keys have another length.
    boolean other =
        entry.length() > 1
            && data[entry.start()] == KEY
            && data[entry.start() + 1] != VALUE.length();
    return !other && entry.field(Fields.MAP_KEY).spells(VALUE);
  }

  private void checkTexts(int start, int end) {
    reader.reset(start, end);
    while (reader.next()) {
      if (reader.tag() == NAME || reader.tag() == INPUT) {
        reader.requireText();
      }
    }
  }
}
