package dev.graphmill.io;

import dev.graphmill.wire.Span;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The records of a TFRecord file. Each is a length, its checksum, the data and its checksum. */
public final class TfRecords {
  private static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;

  private final byte[] file;
  private final ByteBuffer numbers;
  private final int limit;
  private int at;

  public TfRecords(Span records) {
    this.file = records.data();
    this.numbers = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);
    this.at = records.start();
    this.limit = records.end();
  }

  /** Whether these bytes start with a length and its checksum. */
  public static boolean startsWithRecord(Span head) {
    return head.length() >= HEADER_BYTES
        && new TfRecords(head).hasChecksum(head.start(), Long.BYTES);
  }

  /**
   * Whether too little is left for a record's header. TensorFlow's reader takes that for the end.
   */
  public boolean isNearlyAtEnd() {
    return limit - at < HEADER_BYTES;
  }

  /**
   * The next record, or null after the last.
   *
   * @throws EOFException if it is cut short
   * @throws IOException if it fails a checksum
   */
  public @Nullable Span next() throws IOException {
    if (at == limit) {
      return null;
    }
    int start = at + HEADER_BYTES;
    int room = limit - start - Integer.BYTES;
    if (room < 0) {
      throw new EOFException("it is cut short");
    }
    requireChecksum(at, Long.BYTES);
    long length = numbers.getLong(at);
    if (length < 0 || length > room) {
      throw new EOFException("it is cut short");
    }
    requireChecksum(start, (int) length);
    int end = start + (int) length;
    at = end + Integer.BYTES;
    return new Span(file, start, end);
  }

  private void requireChecksum(int start, int length) throws IOException {
    if (!hasChecksum(start, length)) {
      throw new IOException("its checksum is wrong");
    }
  }

  private boolean hasChecksum(int start, int length) {
    return Checksums.masked(file, start, length) == numbers.getInt(start + length);
  }
}
