package dev.graphmill.wire;

/**
 * Remembers a number for short fields of one file that were seen lately. The nodes of a graph
 * repeat a few ops, devices and attributes, and comparing one is much quicker than decoding it
 * again.
 */
public final class RecentFields {
  public static final int ABSENT = -1;

  private static final int LONGEST = 256;
  private static final int MOST_SLOTS = 1024;
  private static final int BYTES_PER_SLOT = 128;
  private static final int LONGS_PER_SLOT = 3;

  private final byte[] data;
  private final int mask;

  /** Per slot: a field's first eight bytes, its last eight, and its start above its number. */
  private final long[] slots;

  public RecentFields(Span file) {
    data = file.data();
    mask = Math.min(MOST_SLOTS, Integer.highestOneBit(file.length() / BYTES_PER_SLOT + 1)) - 1;
    slots = new long[LONGS_PER_SLOT * (mask + 1)];
  }

  /** The bounds take in the field's tag and length, so its first bytes say how long it is. */
  public int get(int start, int end) {
    if (!fits(start, end)) {
      return ABSENT;
    }
    long tail = tail(start, end);
    long head = end - start < Long.BYTES ? tail : Bytes.word(data, start);
    int slot = slotOf(head, tail);
    if (slots[slot] != head || slots[slot + 1] != tail) {
      return ABSENT;
    }
    int middle = end - start - 2 * Long.BYTES;
    int earlier = (int) (slots[slot + 2] >>> Integer.SIZE);
    boolean same =
        middle <= 0
            || Bytes.equal(
                data, earlier + Long.BYTES, data, start + Long.BYTES, Math.max(Long.BYTES, middle));
    return same ? (int) slots[slot + 2] : ABSENT;
  }

  /** The number must not be negative. */
  public void put(int start, int end, int number) {
    if (fits(start, end)) {
      long tail = tail(start, end);
      long head = end - start < Long.BYTES ? tail : Bytes.word(data, start);
      int slot = slotOf(head, tail);
      slots[slot] = head;
      slots[slot + 1] = tail;
      slots[slot + 2] = (long) start << Integer.SIZE | number;
    }
  }

  private static boolean fits(int start, int end) {
    return end >= Long.BYTES && end - start <= LONGEST;
  }

  /** A field of under eight bytes is shifted down, past the bytes before it. */
  private long tail(int start, int end) {
    return Bytes.word(data, end - Long.BYTES)
        >>> Byte.SIZE * Math.max(0, Long.BYTES - (end - start));
  }

  private int slotOf(long head, long tail) {
    return LONGS_PER_SLOT * ((int) ((head * Bytes.MIX + tail) * Bytes.MIX >>> 48) & mask);
  }
}
