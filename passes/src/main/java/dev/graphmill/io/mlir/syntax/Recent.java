package dev.graphmill.io.mlir.syntax;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What was made of short stretches of the text. A file repeats a few words, types and attributes
 * many times, and sharing them keeps the tree small. A newcomer takes the place of an older entry.
 */
final class Recent<T> {
  private static final int SLOTS = 512;
  private static final int LONGEST = 128;

  private record Entry<T>(int start, int end, T value) {}

  private final byte[] data;
  private final List<@Nullable Entry<T>> entries =
      new ArrayList<>(Collections.nCopies(SLOTS, null));

  Recent(byte[] data) {
    this.data = data;
  }

  @Nullable T get(int start, int end) {
    Entry<T> entry = end - start > LONGEST ? null : entries.get(slotOf(start, end));
    return entry != null && Arrays.equals(data, start, end, data, entry.start(), entry.end())
        ? entry.value()
        : null;
  }

  /** Returns the value. */
  T put(int start, int end, T value) {
    if (end - start <= LONGEST) {
      entries.set(slotOf(start, end), new Entry<>(start, end, value));
    }
    return value;
  }

  private int slotOf(int start, int end) {
    int hash = 0;
    for (int at = start; at < end; at++) {
      hash = 31 * hash + data[at];
    }
    return (hash ^ hash >>> 9) & (SLOTS - 1);
  }
}
