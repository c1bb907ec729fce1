package dev.graphmill.io.tflite;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.flatbuffers.Table;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table of a FlatBuffer, read by the numbers of its fields. Tables may share their vectors, so a
 * small file could describe endless work: all reading draws on one budget.
 */
final class FlatTable extends Table {
  /** No converter's file needs to be read more often than this. */
  private static final int READS_PER_BYTE = 16;

  private final long[] budget;

  private FlatTable(ByteBuffer buffer, int position, long[] budget) {
    __reset(position, buffer);
    this.budget = budget;
  }

  static FlatTable root(Span file) {
    ByteBuffer buffer =
        ByteBuffer.wrap(file.data(), file.start(), file.length())
            .slice()
            .order(ByteOrder.LITTLE_ENDIAN);
    return new FlatTable(
        buffer, buffer.getInt(0), new long[] {(long) READS_PER_BYTE * file.length()});
  }

  private int offsetOf(int field) {
    return __offset(4 + 2 * field);
  }

  int int8(int field) {
    return offsetOf(field) == 0 ? 0 : bb.get(bb_pos + offsetOf(field));
  }

  int int32(int field) {
    return offsetOf(field) == 0 ? 0 : bb.getInt(bb_pos + offsetOf(field));
  }

  long int64(int field) {
    return offsetOf(field) == 0 ? 0 : bb.getLong(bb_pos + offsetOf(field));
  }

  @Nullable FlatTable table(int field) {
    return offsetOf(field) == 0
        ? null
        : new FlatTable(bb, __indirect(bb_pos + offsetOf(field)), budget);
  }

  /** Of the values that a table in a field holds directly, whatever its type. */
  int hashOfScalars(int field) {
    FlatTable inner = table(field);
    if (inner == null) {
      return 0;
    }
    int layout = inner.bb_pos - bb.getInt(inner.bb_pos);
    return range(
            inner.bb_pos + Integer.BYTES,
            Math.max(0, bb.getShort(layout + Short.BYTES) - Integer.BYTES))
        .hashCode();
  }

  List<FlatTable> tables(int field) {
    return positions(field).mapToObj(at -> new FlatTable(bb, __indirect(at), budget)).toList();
  }

  /** How many items a vector has. */
  int length(int field) {
    return offsetOf(field) == 0 ? 0 : __vector_len(offsetOf(field));
  }

  long[] integers(int field) {
    return positions(field).mapToLong(bb::getInt).toArray();
  }

  /** Of a vector of 64-bit integers. */
  long[] longs(int field) {
    Span items = vector(field, Long.BYTES);
    long[] values = new long[items.length() / Long.BYTES];
    items.buffer().order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(values);
    return values;
  }

  float[] floats(int field) {
    Span items = vector(field, Float.BYTES);
    float[] values = new float[items.length() / Float.BYTES];
    items.buffer().order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(values);
    return values;
  }

  /** Where the four-byte items of a vector are. */
  private IntStream positions(int field) {
    Span items = vector(field, Integer.BYTES);
    int first = items.start() - bb.arrayOffset();
    return IntStream.range(0, items.length() / Integer.BYTES)
        .map(index -> first + Integer.BYTES * index);
  }

  String text(int field) {
    Span bytes = vector(field, 1);
    return new String(bytes.data(), bytes.start(), bytes.length(), UTF_8);
  }

  /** A vector of bytes, or, in a large model, the bytes at an offset and size that follow it. */
  Span bytes(int field, int offsetField) {
    long offset = int64(offsetField);
    return offset > 1 ? range(offset, int64(offsetField + 1)) : vector(field, 1);
  }

  private Span vector(int field, int width) {
    int offset = offsetOf(field);
    return offset == 0 ? Span.EMPTY : range(__vector(offset), (long) width * __vector_len(offset));
  }

  private Span range(long start, long length) {
    if (start < 0 || length < 0 || length > bb.limit() - start) {
      throw new IndexOutOfBoundsException("a vector lies outside the file");
    }
    budget[0] -= length;
    if (budget[0] < 0) {
      throw new GraphException(
          ErrorCode.LIMIT_EXCEEDED,
          "The TFLite model repeats its parts past the limit of 16 times its size");
    }
    int from = bb.arrayOffset() + (int) start;
    return new Span(bb.array(), from, from + (int) length);
  }
}
