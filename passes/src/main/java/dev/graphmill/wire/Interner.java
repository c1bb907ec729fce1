package dev.graphmill.wire;

/** Numbers byte strings from 0, in order of first sight. */
public final class Interner {
  private final SpanColumn keys = new SpanColumn(new byte[0], new int[0]);
  private final SpanIndex index;
  private int size;

  public Interner(int expected) {
    index = new SpanIndex(keys, expected);
  }

  /** {@link SpanIndex#ABSENT} for bytes that have no number. */
  public int find(Span key) {
    return index.get(key.data(), key.start(), key.end());
  }

  public int intern(Span key) {
    keys.set(size, key);
    int earlier = index.add(size);
    return earlier == SpanIndex.ABSENT ? size++ : earlier;
  }

  public Span get(int number) {
    return keys.get(number);
  }
}
