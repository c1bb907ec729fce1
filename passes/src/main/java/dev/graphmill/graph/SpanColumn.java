package dev.graphmill.graph;

import dev.graphmill.wire.Span;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One span of bytes per node. Spans point into the file until an edit gives a node its own. */
final class SpanColumn {
  private final byte[] file;
  private int[] starts;
  private int[] ends;
  private byte @Nullable [] @Nullable [] own;

  SpanColumn(byte[] file, int capacity) {
    this.file = file;
    starts = new int[capacity];
    ends = new int[capacity];
  }

  void setInFile(int node, int start, int end) {
    starts[node] = start;
    ends[node] = end;
  }

  @SuppressWarnings("ReferenceEquality")
  void set(int node, Span span) {
    if (own == null && span.data() != file) {
      own = new byte[starts.length][];
    }
    if (own != null) {
      own[node] = span.data();
    }
    setInFile(node, span.start(), span.end());
  }

  Span get(int node) {
    return new Span(data(node), starts[node], ends[node]);
  }

  boolean matches(int node, byte[] data, int start, int end) {
    return Arrays.equals(data(node), starts[node], ends[node], data, start, end);
  }

  void grow(int capacity) {
    starts = Arrays.copyOf(starts, capacity);
    ends = Arrays.copyOf(ends, capacity);
    if (own != null) {
      own = Arrays.copyOf(own, capacity);
    }
  }

  private byte[] data(int node) {
    byte[] data = own == null ? null : own[node];
    return data == null ? file : data;
  }
}
