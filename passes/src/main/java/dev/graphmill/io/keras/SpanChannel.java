package dev.graphmill.io.keras;

import dev.graphmill.wire.Span;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.SeekableByteChannel;

/**
 * A file in memory, which it lets go of when it is closed. The zip library's own channel does not,
 * and its reader has a finalizer, so a model would stay on the heap until that has run.
 */
final class SpanChannel implements SeekableByteChannel {
  private Span bytes;
  private long position;

  SpanChannel(Span bytes) {
    this.bytes = bytes;
  }

  @Override
  public int read(ByteBuffer target) {
    if (position >= size()) {
      return -1;
    }
    int count = (int) Math.min(target.remaining(), size() - position);
    target.put(bytes.data(), bytes.start() + (int) position, count);
    position += count;
    return count;
  }

  @Override
  public long position() {
    return position;
  }

  @Override
  public SeekableByteChannel position(long next) throws IOException {
    if (next < 0) {
      throw new IOException("an offset lies before the file's start");
    }
    position = next;
    return this;
  }

  @Override
  public long size() {
    return bytes.length();
  }

  @Override
  public int write(ByteBuffer source) {
    throw new NonWritableChannelException();
  }

  @Override
  public SeekableByteChannel truncate(long size) {
    throw new NonWritableChannelException();
  }

  @Override
  public boolean isOpen() {
    return bytes.length() > 0;
  }

  @Override
  public void close() {
    bytes = Span.EMPTY;
  }
}
