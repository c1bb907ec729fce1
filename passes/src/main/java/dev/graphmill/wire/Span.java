package dev.graphmill.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A run of bytes inside a larger array, which nobody changes. */
public final class Span {
  public static final Span EMPTY = of(new byte[0]);

  private final byte[] data;
  private final int start;
  private final int end;

  public Span(byte[] data, int start, int end) {
    this.data = data;
    this.start = start;
    this.end = end;
  }

  public static Span of(byte[] data) {
    return new Span(data, 0, data.length);
  }

  public static Span of(String text) {
    return of(text.getBytes(UTF_8));
  }

  public byte[] data() {
    return data;
  }

  public int start() {
    return start;
  }

  public int end() {
    return end;
  }

  public int length() {
    return end - start;
  }

  public WireReader reader() {
    return new WireReader(data, start, end);
  }

  public String text() {
    return new String(data, start, length(), UTF_8);
  }

  /** Whether these bytes are that text. Nothing is decoded if it is ASCII. */
  public boolean spells(String text) {
    return spells(data, start, end, text);
  }

  /** The same for a range of an array. */
  public static boolean spells(byte[] data, int start, int end, String text) {
    if (end - start < text.length()) {
      return false;
    }
    for (int index = 0; index < text.length(); index++) {
      char expected = text.charAt(index);
      if (data[start + index] != expected) {
        return expected >= 0x80 && new Span(data, start, end).text().equals(text);
      }
    }
    return end - start == text.length();
  }

  public ByteBuffer buffer() {
    return ByteBuffer.wrap(data, start, length());
  }

  /** The bytes as an array of their own; the backing array itself when the span covers it. */
  public byte[] toArray() {
    return length() == data.length ? data : Arrays.copyOfRange(data, start, end);
  }

  /** The last length-delimited field of this message with that number; empty if there is none. */
  public Span field(int number) {
    Span value = fieldIfPresent(number);
    return value == null ? EMPTY : value;
  }

  /** As {@link #field}, but null if there is none. */
  public @Nullable Span fieldIfPresent(int number) {
    // Most messages that are asked have this one short field, or are empty.
    if (length() == 0) {
      return null;
    }
    if (length() >= 2
        && data[start] == (number << 3 | WireReader.BYTES)
        && data[start + 1] == length() - 2) {
      return new Span(data, start + 2, end);
    }
    WireReader reader = reader();
    Span value = null;
    while (reader.next()) {
      value = reader.isBytes(number) ? reader.span() : value;
    }
    return value;
  }

  /** The last varint field of this message with that number; 0 if there is none. */
  public long varint(int number) {
    WireReader reader = reader();
    long value = 0;
    while (reader.next()) {
      value = reader.isVarint(number) ? reader.number() : value;
    }
    return value;
  }

  /** Decodes these bytes with a generated class. */
  public <T> T parse(Parser<T> parser) {
    try {
      return parser.parseFrom(data, start, length());
    } catch (InvalidProtocolBufferException e) {
      throw new WireException(String.valueOf(e.getMessage()), false);
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Span that
        && Arrays.equals(data, start, end, that.data, that.start, that.end);
  }

  /** Samples long spans, so that hashing a weight does not read all of it. */
  @Override
  public int hashCode() {
    int window = 64;
    int windows = 16;
    if (length() <= window * windows) {
      return Bytes.hash(data, start, end);
    }
    int hash = length();
    long room = length() - window;
    for (int index = 0; index < windows; index++) {
      int from = start + (int) (room * index / (windows - 1));
      hash = 31 * hash + Bytes.hash(data, from, from + window);
    }
    return hash;
  }
}
