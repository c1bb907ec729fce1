package dev.graphmill.wire;

import com.google.protobuf.CodedOutputStream;
import dev.graphmill.limits.Limits;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.util.ArrayList;
import java.util.List;

/**
 * Builds a protobuf message as a list of spans. Long runs of existing bytes, such as weights, are
 * only referred to, so each is copied once: by {@link #toArray}.
 */
public final class WireWriter {
  private static final int SHORTEST_REFERENCE = 256;
  private static final int FIRST_CHUNK = 128;
  private static final int LARGEST_CHUNK = 1 << 16;

  private final List<Span> spans = new ArrayList<>();
  private byte[] chunk = new byte[FIRST_CHUNK];
  private int chunkStart;
  private int chunkEnd;
  private long size;

  /** The size of a length-delimited field, numbered below 16, with this many bytes in it. */
  public static int fieldSize(int length) {
    return 1 + CodedOutputStream.computeUInt32SizeNoTag(length) + length;
  }

  public long size() {
    return size;
  }

  /** Writes the tag and length of a field. Its bytes must follow. */
  public WireWriter header(int field, long length) {
    return varint((long) field << 3 | WireReader.BYTES).varint(length);
  }

  public WireWriter field(int field, Span value) {
    return header(field, value.length()).raw(value);
  }

  public WireWriter field(int field, String value) {
    return field(field, Span.of(value));
  }

  public WireWriter field(int field, WireWriter message) {
    return header(field, message.size).raw(message);
  }

  /** Adds a message that may then be {@link #clear}ed and used again. */
  public WireWriter copiedField(int field, WireWriter message) {
    if (!message.spans.isEmpty()) {
      return field(field, message);
    }
    header(field, message.size);
    copy(message.chunk, message.chunkStart, message.chunkEnd - message.chunkStart);
    return this;
  }

  /** Empties it. Bytes that were handed out as spans stay as they are. */
  public void clear() {
    spans.clear();
    chunkEnd = chunkStart;
    size = 0;
  }

  public WireWriter raw(WireWriter fields) {
    fields.seal();
    fields.spans.forEach(this::raw);
    return this;
  }

  public WireWriter raw(Span bytes) {
    int length = bytes.length();
    if (length < SHORTEST_REFERENCE) {
      copy(bytes.data(), bytes.start(), length);
    } else {
      seal();
      spans.add(bytes);
      size += length;
    }
    return this;
  }

  private void copy(byte[] data, int start, int length) {
    reserve(length);
    System.arraycopy(data, start, chunk, chunkEnd, length);
    chunkEnd += length;
    size += length;
  }

  private WireWriter varint(long value) {
    reserve(10);
    int before = chunkEnd;
    long rest = value;
    while ((rest & ~0x7FL) != 0) {
      chunk[chunkEnd++] = (byte) (rest | 0x80);
      rest >>>= 7;
    }
    chunk[chunkEnd++] = (byte) rest;
    size += chunkEnd - before;
    return this;
  }

  /** The message, in the runs of bytes that it was built from. Nothing is copied. */
  public List<Span> toSpans() {
    requireWithinLimit(size);
    seal();
    return List.copyOf(spans);
  }

  private static void requireWithinLimit(long bytes) {
    if (bytes > Limits.FILE_BYTES) {
      throw new GraphException(ErrorCode.LIMIT_EXCEEDED, "The result is past the limit of 2 GiB");
    }
  }

  public byte[] toArray() {
    return toArray(0);
  }

  /** The message, followed by room for bytes that the caller writes in place. */
  public byte[] toArray(int room) {
    requireWithinLimit(size + room);
    seal();
    byte[] bytes = new byte[(int) size + room];
    int at = 0;
    for (Span span : spans) {
      System.arraycopy(span.data(), span.start(), bytes, at, span.length());
      at += span.length();
    }
    return bytes;
  }

  private void reserve(int length) {
    if (chunk.length - chunkEnd < length) {
      seal();
      chunk = new byte[Math.max(length, Math.min(LARGEST_CHUNK, 2 * chunk.length))];
      chunkStart = 0;
      chunkEnd = 0;
    }
  }

  private void seal() {
    if (chunkEnd > chunkStart) {
      spans.add(new Span(chunk, chunkStart, chunkEnd));
      chunkStart = chunkEnd;
    }
  }
}
