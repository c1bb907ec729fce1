package dev.graphmill.io;

import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The bytes of a file, in pieces. A large model's weights stay where they are, since one array for
 * the whole file would double the memory that it takes.
 */
public record FileBytes(List<Span> pieces) {
  /** A file of up to this size is one piece. */
  private static final int LARGEST_JOINED = 64 << 20;

  /** In a larger one, shorter runs of bytes are joined, so that the pieces are few. */
  private static final int SHORTEST_KEPT = 1 << 20;

  public static FileBytes of(Span whole) {
    return new FileBytes(List.of(whole));
  }

  public static FileBytes of(WireWriter message) {
    if (message.size() <= LARGEST_JOINED) {
      return of(Span.of(message.toArray()));
    }
    List<Span> pieces = new ArrayList<>();
    WireWriter joined = new WireWriter();
    for (Span span : message.toSpans()) {
      boolean kept = span.length() >= SHORTEST_KEPT;
      if (joined.size() >= (kept ? 1 : SHORTEST_KEPT)) {
        pieces.add(Span.of(joined.toArray()));
        joined = new WireWriter();
      }
      if (kept) {
        pieces.add(span);
      } else {
        joined.raw(span);
      }
    }
    if (joined.size() > 0) {
      pieces.add(Span.of(joined.toArray()));
    }
    return new FileBytes(pieces);
  }

  public long size() {
    return pieces.stream().mapToLong(Span::length).sum();
  }

  public List<ByteBuffer> buffers() {
    return pieces.stream().map(Span::buffer).toList();
  }

  public boolean isSameAs(Span other) {
    if (size() != other.length()) {
      return false;
    }
    int at = other.start();
    for (Span piece : pieces) {
      if (!piece.equals(new Span(other.data(), at, at + piece.length()))) {
        return false;
      }
      at += piece.length();
    }
    return true;
  }

  public String sha256() {
    return ModelFile.sha256(pieces);
  }
}
