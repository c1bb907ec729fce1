package dev.graphmill.wire;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One span of bytes per row. Spans point into one file until a row is given bytes of its own. */
public final class SpanColumn {
  private final byte[] file;

  /** Each row's start and end, side by side. */
  private int[] bounds;

  private byte @Nullable [] @Nullable [] own;

  /** Takes over the starts and ends of spans in the file. */
  public SpanColumn(byte[] file, int[] bounds) {
    this.file = file;
    this.bounds = bounds;
  }

  /** Grows the column if need be. */
  public void set(int row, Span given) {
    Span span = given.length() == 0 ? Span.EMPTY : given; // its bounds are within any array

    if (2 * row >= bounds.length) {
      bounds = Arrays.copyOf(bounds, 2 * (row + row / 2 + 8));
    }
    if (own != null || (span.data() != file && span.length() > 0)) {
      if (own == null || row >= own.length) {
        own = Arrays.copyOf(own == null ? new byte[0][] : own, bounds.length / 2);
      }
      own[row] = span.data();
    }
    bounds[2 * row] = span.start();
    bounds[2 * row + 1] = span.end();
  }

  public Span get(int row) {
    return new Span(data(row), start(row), end(row));
  }

  public boolean matches(int row, byte[] data, int start, int end) {
    return end(row) - start(row) == end - start
        && Bytes.equal(data(row), start(row), data, start, end - start);
  }

  public int start(int row) {
    return bounds[2 * row];
  }

  public int end(int row) {
    return bounds[2 * row + 1];
  }

  byte[] data(int row) {
    byte[] data = own == null || row >= own.length ? null : own[row];
    return data == null ? file : data;
  }
}
