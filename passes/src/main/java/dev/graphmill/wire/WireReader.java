package dev.graphmill.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A cursor over the fields of one protobuf message. It copies nothing, and checks every length
 * against the bytes that are really there before anyone acts on it.
 *
 * <pre>{@code
 * while (reader.next()) {
 *   if (reader.isBytes(1)) { use(reader.span()); }
 * }
 * }</pre>
 */
public final class WireReader {
  public static final int VARINT = 0;
  public static final int FIXED64 = 1;
  public static final int BYTES = 2;
  public static final int FIXED32 = 5;

  private final byte[] data;
  private int position;
  private int limit;
  private int tag;
  private int fieldStart;
  private int valueStart;
  private long number;

  public WireReader(byte[] data, int start, int end) {
    this.data = data;
    this.position = start;
    this.limit = end;
  }

  /** Points this cursor at another message in the same array. */
  public void reset(int start, int end) {
    position = start;
    limit = end;
  }

  /** Narrows this cursor to the value of its field. Returns what {@link #leave} needs. */
  public int enter() {
    int outerLimit = limit;
    reset(valueStart, position);
    return outerLimit;
  }

  /** Goes on in the outer message, once the inner one has been read to its end. */
  public void leave(int outerLimit) {
    limit = outerLimit;
  }

  /** Steps over the next field, whole. False at the end of the message. */
  public boolean next() {
    int at = position;
    if (at >= limit) {
      return false;
    }
    fieldStart = at;
    // Nearly every field of a graph has a one-byte tag, and a length of one or two bytes. Which of
    // the two is hard to predict, so it is worked out without a branch.
    if (limit - at > 2) {
      int first = data[at];
      int longer = data[at + 1] >> 7;
      int length = (data[at + 1] & 0x7F) | (data[at + 2] << 7 & longer);
      int from = at + 2 - longer;
      if (first >= 8 && (first & 7) == BYTES && length >= 0 && length <= limit - from) {
        tag = first;
        valueStart = from;
        position = from + length;
        return true;
      }
    }
    readAnyField();
    return true;
  }

  private void readAnyField() {
    long key = varint();
    if (key < 8 || key > Integer.MAX_VALUE) {
      throw new WireException("an invalid field number at byte " + fieldStart, false);
    }
    tag = (int) key;
    switch (tag & 7) {
      case VARINT -> {
        valueStart = position;
        number = varint();
      }
      case BYTES -> take(varint());
      case FIXED64 -> take(Long.BYTES);
      case FIXED32 -> take(Integer.BYTES);
      // Groups went out of use before TensorFlow existed.
      default -> throw new WireException("an invalid wire type at byte " + fieldStart, false);
    }
  }

  private void take(long length) {
    if (length < 0 || length > limit - position) {
      throw overrun();
    }
    valueStart = position;
    position += (int) length;
  }

  /** Reads one bare varint, as in a packed list. */
  public long varint() {
    long value = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      if (position >= limit) {
        throw overrun();
      }
      byte next = data[position++];
      value |= (long) (next & 0x7F) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new WireException("an endless number at byte " + fieldStart, false);
  }

  private WireException overrun() {
    return new WireException("the field at byte " + fieldStart + " runs past the end", true);
  }

  public boolean hasMore() {
    return position < limit;
  }

  /** The field number shifted left by three, plus the wire type. */
  public int tag() {
    return tag;
  }

  public int field() {
    return tag >>> 3;
  }

  public int wireType() {
    return tag & 7;
  }

  public boolean isBytes(int field) {
    return tag == (field << 3 | BYTES);
  }

  public boolean isVarint(int field) {
    return tag == field << 3;
  }

  /** The value of a varint field. */
  public long number() {
    return number;
  }

  /** Where the field's value starts, after its tag and length. */
  public int start() {
    return valueStart;
  }

  /** Where the field starts, with its tag. */
  public int fieldStart() {
    return fieldStart;
  }

  public int end() {
    return position;
  }

  /** The field's value. */
  public Span span() {
    return new Span(data, valueStart, position);
  }

  /** The field with its tag and length, ready to be copied. */
  public Span whole() {
    return new Span(data, fieldStart, position);
  }

  /** Throws unless the field's value is a valid protobuf string. */
  public void requireText() {
    if (!Bytes.isUtf8(data, valueStart, position)) {
      throw new WireException("the text at byte " + valueStart + " is not UTF-8", false);
    }
  }

  public String text() {
    requireText();
    return new String(data, valueStart, position - valueStart, UTF_8);
  }
}
