package dev.graphmill.storage;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.io.IOUtils;

/** Lets a library that passes over bytes by reading them, as the tar library does, seek instead. */
final class SeekingStream extends FilterInputStream {
  private boolean discarding;
  private long discarded;

  SeekingStream(InputStream stored) {
    super(stored);
  }

  /** Moves to the end of a stream that reads from this one, and does not look at the bytes. */
  void passOver(InputStream outer) throws IOException {
    discarding = true;
    discarded = 0;
    try {
      IOUtils.consume(outer);
    } finally {
      discarding = false;
    }
    in.skipNBytes(discarded);
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    if (!discarding) {
      return in.read(bytes, offset, length);
    }
    discarded += length;
    return length;
  }
}
