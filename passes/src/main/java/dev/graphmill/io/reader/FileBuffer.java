package dev.graphmill.io.reader;

import dev.graphmill.limits.Limits;
import dev.graphmill.wire.Span;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/** The part of one file that has been read so far. It reads each byte once, and only on demand. */
final class FileBuffer {
  /** A read goes through a native buffer of its own size, which should stay in the cache. */
  private static final int LARGEST_READ = 1 << 17;

  private final InputStream in;
  private final long expectedSize;
  private byte[] bytes;
  private int length;
  private boolean whole;
  private boolean filled;

  /** Starts in {@code scratch}, and leaves it for a larger array when it must. */
  FileBuffer(InputStream in, long expectedSize, byte[] scratch) {
    this.in = in;
    this.expectedSize = expectedSize;
    this.bytes = scratch;
  }

  /** A file that is in memory already. */
  FileBuffer(byte[] content) {
    this(InputStream.nullInputStream(), content.length, content);
    filled = true;
  }

  /** At least the first {@code wanted} bytes, or all there are. */
  Span head(int wanted) throws IOException {
    if (filled) {
      length = Math.max(length, Math.min(wanted, bytes.length));
      whole = length == bytes.length;
    }
    while (!whole && length < wanted) {
      if (length == bytes.length && !grow(wanted)) {
        break;
      }
      int room = Math.min(LARGEST_READ, Math.min(wanted, bytes.length) - length);
      int read = in.read(bytes, length, room);
      whole = read < 0;
      length += Math.max(0, read);
    }
    return new Span(bytes, 0, length);
  }

  Span all() throws IOException {
    if (expectedSize > Limits.FILE_BYTES) {
      throw Limits.tooLarge();
    }
    Span all = head(Limits.FILE_BYTES);
    if (!whole && in.read() >= 0) {
      throw Limits.tooLarge();
    }
    return all;
  }

  boolean isWhole() {
    return whole;
  }

  /** Looks before it allocates: most files end exactly where the listing said. */
  private boolean grow(int wanted) throws IOException {
    int next = in.read();
    if (next < 0) {
      whole = true;
      return false;
    }
    long capacity = length < expectedSize ? expectedSize : 2L * length + 1;
    bytes = Arrays.copyOf(bytes, (int) Math.min(wanted, capacity));
    bytes[length++] = (byte) next;
    return true;
  }
}
