package dev.graphmill.io.mlir;

import dev.graphmill.wire.Span;

/** A position in a part of an MLIR bytecode file. It never reads past the end of that part. */
final class BytecodeCursor {
  private static final int ALIGNED_SECTION = 0x80;

  /** A section of the file, or one that is nested in another. */
  record Section(int id, BytecodeCursor content) {}

  private final byte[] data;
  private final int fileStart;
  private final int end;
  private int position;

  BytecodeCursor(Span file) {
    this(file.data(), file.start(), file.start(), file.end());
  }

  private BytecodeCursor(byte[] data, int fileStart, int position, int end) {
    this.data = data;
    this.fileStart = fileStart;
    this.position = position;
    this.end = end;
  }

  boolean hasMore() {
    return position < end;
  }

  int nextByte() throws UnreadableBytecode {
    UnreadableBytecode.require(hasMore(), "it is cut short");
    return data[position++] & 0xFF;
  }

  /** The trailing zeros of the first byte count the bytes that follow. */
  long number() throws UnreadableBytecode {
    int first = nextByte();
    int following = first == 0 ? Long.BYTES : Integer.numberOfTrailingZeros(first);
    long rest = 0;
    for (int index = 0; index < following; index++) {
      rest |= (long) nextByte() << (8 * index);
    }
    return first == 0 ? rest : (rest << 8 | first) >>> (following + 1);
  }

  /** A number of things that follow, each of which takes at least a byte. */
  int count() throws UnreadableBytecode {
    return fitting(number());
  }

  void skipNumbers(int count) throws UnreadableBytecode {
    for (int index = 0; index < count; index++) {
      number();
    }
  }

  int fitting(long length) throws UnreadableBytecode {
    UnreadableBytecode.require(length >= 0 && length <= end - position, "it is cut short");
    return (int) length;
  }

  /** The next bytes, as a part of their own. */
  BytecodeCursor take(long length) throws UnreadableBytecode {
    int start = position;
    position += fitting(length);
    return new BytecodeCursor(data, fileStart, start, position);
  }

  /** Another cursor at this position. */
  BytecodeCursor copy() {
    return new BytecodeCursor(data, fileStart, position, end);
  }

  /** The bytes that are left, without the zero that ends a string. */
  Span asString() throws UnreadableBytecode {
    UnreadableBytecode.require(hasMore(), "a string has no end");
    return new Span(data, position, end - 1);
  }

  Section section() throws UnreadableBytecode {
    int idAndFlag = nextByte();
    long length = number();
    if ((idAndFlag & ALIGNED_SECTION) != 0) {
      long alignment = number();
      UnreadableBytecode.require(alignment > 0, "a section has no alignment");
      position += fitting(Math.floorMod((long) fileStart - position, alignment));
    }
    return new Section(idAndFlag & ~ALIGNED_SECTION, take(length));
  }
}
