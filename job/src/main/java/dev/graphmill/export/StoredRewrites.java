package dev.graphmill.export;

import static java.util.Objects.requireNonNull;

import dev.graphmill.limits.Limits;
import dev.graphmill.storage.Storage;
import dev.graphmill.tables.rewrites.OptimizedRow;
import dev.graphmill.warehouse.TableReader;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the files in one part of the {@code optimized} table, in the order of its rows. */
final class StoredRewrites implements Closeable {
  private final Storage storage;
  private final String location;
  private final TableReader<OptimizedRow> rows;
  private @Nullable OptimizedRow next;
  private boolean started;

  /**
   * Goes ahead to learn the size of a file of many rows. Gathering the rows first, and joining them
   * then, would hold the file twice.
   */
  private @Nullable StoredRewrites scout;

  StoredRewrites(Storage storage, String location) throws IOException {
    this.storage = storage;
    this.location = location;
    this.rows = new TableReader<>(storage, location, OptimizedRow.OPTIMIZED);
  }

  /** The path of the file that comes next; null after the last. */
  @Nullable String nextPath() throws IOException {
    if (!started) {
      next = rows.next();
      started = true;
    }
    return next == null ? null : next.graph().path();
  }

  /** Passes over the next file, and returns its size. */
  long skip() throws IOException {
    String path = requireNonNull(nextPath());
    long size = 0;
    while (path.equals(nextPath())) {
      size += takeRow().remaining();
    }
    return size;
  }

  /** The bytes of the next file, in one buffer. */
  List<ByteBuffer> take() throws IOException {
    String path = requireNonNull(nextPath());
    ByteBuffer first = takeRow();
    if (!path.equals(nextPath())) {
      return List.of(first);
    }
    ByteBuffer whole = ByteBuffer.allocate(sizeOf(path)).put(first);
    while (path.equals(nextPath())) {
      whole.put(takeRow());
    }
    return List.of(whole.flip());
  }

  private ByteBuffer takeRow() throws IOException {
    ByteBuffer content = requireNonNull(next).content();
    next = rows.next();
    return content;
  }

  private int sizeOf(String path) throws IOException {
    if (scout == null) {
      scout = new StoredRewrites(storage, location);
    }
    while (!path.equals(scout.nextPath())) {
      scout.skip();
    }
    long size = scout.skip();
    if (size > Limits.FILE_BYTES) {
      throw Limits.tooLarge();
    }
    return (int) size;
  }

  @Override
  public void close() throws IOException {
    try (rows) {
      if (scout != null) {
        scout.close();
      }
    }
  }
}
