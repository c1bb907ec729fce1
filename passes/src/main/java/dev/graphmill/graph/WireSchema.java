package dev.graphmill.graph;

import dev.graphmill.limits.Limits;
import dev.graphmill.wire.WireException;
import dev.graphmill.wire.WireReader;
import org.jspecify.annotations.Nullable;

/**
 * Checks that a message is well-formed all the way down, as protobuf's own parser would, without
 * building anything. Each constant lists the fields of one message that need a look inside.
 */
enum WireSchema {
  TEXT,
  VARINTS,
  FIXED32S,
  FIXED64S,
  GRAPH_REST,
  VERSIONS,
  LIBRARY_REST,
  NODE_REST,
  ATTR_ENTRY,
  ATTR,
  LIST,
  FUNCTION_NAME,
  SHAPE,
  DIMENSION,
  TENSOR,
  RESOURCE_HANDLE,
  TYPE_AND_SHAPE,
  VARIANT,
  DEBUG_INFO,
  FULL_TYPE,
  TEXT_ENTRY,
  FUNCTION_HEADER,
  ARG_ATTR_ENTRY,
  ARG_ATTRS,
  /** A message in which no field needs a look inside. */
  FLAT,
  OP_DEF,
  ARG_DEF,
  ATTR_DEF,
  DEPRECATION;

  private static final int FIELDS = 32;

  static {
    GRAPH_REST.has(VERSIONS, 4);
    VERSIONS.has(VARINTS, 3);
    LIBRARY_REST.has(TEXT_ENTRY, 2, 3);
    NODE_REST.has(ATTR_ENTRY, 5).has(DEBUG_INFO, 6).has(FULL_TYPE, 7);
    ATTR_ENTRY.has(TEXT, 1).has(ATTR, 2);
    ATTR.has(LIST, 1).has(SHAPE, 7).has(TENSOR, 8).has(TEXT, 9).has(FUNCTION_NAME, 10);
    LIST.has(VARINTS, 3, 5, 6).has(FIXED32S, 4).has(SHAPE, 7).has(TENSOR, 8).has(FUNCTION_NAME, 9);
    FUNCTION_NAME.has(TEXT, 1).has(ATTR_ENTRY, 2);
    SHAPE.has(DIMENSION, 2);
    DIMENSION.has(TEXT, 2);
    TENSOR
        .has(SHAPE, 2)
        .has(FIXED32S, 5, 9)
        .has(FIXED64S, 6, 12)
        .has(VARINTS, 7, 10, 11, 13, 16, 17);
    TENSOR.has(RESOURCE_HANDLE, 14).has(VARIANT, 15);
    RESOURCE_HANDLE.has(TEXT, 1, 2, 3, 5).has(TYPE_AND_SHAPE, 6);
    TYPE_AND_SHAPE.has(SHAPE, 2);
    VARIANT.has(TEXT, 1).has(TENSOR, 3);
    DEBUG_INFO.has(TEXT, 1, 2);
    FULL_TYPE.has(FULL_TYPE, 2).has(TEXT, 3);
    TEXT_ENTRY.has(TEXT, 1, 2);
    FUNCTION_HEADER
        .has(OP_DEF, 1)
        .has(TEXT_ENTRY, 4, 6)
        .has(ATTR_ENTRY, 5)
        .has(ARG_ATTR_ENTRY, 7)
        .has(FLAT, 8);
    ARG_ATTR_ENTRY.has(ARG_ATTRS, 2);
    ARG_ATTRS.has(ATTR_ENTRY, 1);
    OP_DEF.has(TEXT, 1, 5, 6, 20).has(ARG_DEF, 2, 3).has(ATTR_DEF, 4).has(DEPRECATION, 8);
    ARG_DEF.has(TEXT, 1, 2, 4, 5, 6).has(TYPE_AND_SHAPE, 7).has(FULL_TYPE, 17);
    ATTR_DEF.has(TEXT, 1, 2, 4).has(ATTR, 3, 7);
    DEPRECATION.has(TEXT, 2);
  }

  @SuppressWarnings("ImmutableEnumChecker") // filled once, above
  private final @Nullable WireSchema[] fields = new WireSchema[FIELDS];

  private WireSchema has(WireSchema kind, int... numbers) {
    for (int number : numbers) {
      fields[number] = kind;
    }
    return this;
  }

  /** Checks the field that the reader is at, as a field of this message. The reader stays there. */
  void checkField(WireReader reader, int depth) {
    WireSchema kind =
        reader.wireType() == WireReader.BYTES && reader.field() < FIELDS
            ? fields[reader.field()]
            : null;
    if (kind == TEXT) {
      reader.requireText();
    } else if (kind != null && reader.end() > reader.start()) {
      kind.checkValue(reader, depth + 1);
    }
  }

  private void checkValue(WireReader reader, int depth) {
    if (this == FIXED32S || this == FIXED64S) {
      if ((reader.end() - reader.start()) % (this == FIXED32S ? Integer.BYTES : Long.BYTES) != 0) {
        throw new WireException(
            "the list at byte " + reader.start() + " ends in half a number", false);
      }
      return;
    }
    if (depth >= Limits.NESTING) {
      throw Limits.tooDeep();
    }
    int outer = reader.enter();
    if (this == VARINTS) {
      while (reader.hasMore()) {
        reader.varint();
      }
    } else {
      while (reader.next()) {
        checkField(reader, depth);
      }
    }
    reader.leave(outer);
  }
}
