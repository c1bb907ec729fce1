package dev.graphmill.wire;

/** A hash table that finds the row of a {@link SpanColumn} by its bytes. No key is copied. */
public final class SpanIndex {
  public static final int ABSENT = -1;

  /** A slot whose row was removed. Probes go on past it. */
  private static final long VACATED = 0xFFFFFFFFL;

  private final SpanColumn keys;

  /** Each slot is the key's hash above its row plus one, or zero when free. */
  private long[] slots;

  private int used;

  public SpanIndex(SpanColumn keys, int expected) {
    this.keys = keys;
    this.slots = new long[Integer.highestOneBit(Math.max(2, expected) * 2) << 1];
  }

  public int get(byte[] data, int start, int end) {
    return (int) slots[slotOf(Bytes.hash(data, start, end), data, start, end)] - 1;
  }

  /** Adds a row unless one with its bytes is there. Returns that one, or {@link #ABSENT}. */
  public int add(int row) {
    byte[] data = keys.data(row);
    int hash = Bytes.hash(data, keys.start(row), keys.end(row));
    int slot = slotOf(hash, data, keys.start(row), keys.end(row));
    if (slots[slot] != 0) {
      return (int) slots[slot] - 1;
    }
    slots[slot] = (long) hash << Integer.SIZE | (row + 1);
    if (++used * 2 > slots.length) {
      grow();
    }
    return ABSENT;
  }

  /** Call before the row's bytes change. */
  public void remove(int row) {
    Span key = keys.get(row);
    int slot =
        slotOf(Bytes.hash(key.data(), key.start(), key.end()), key.data(), key.start(), key.end());
    if ((int) slots[slot] - 1 == row) {
      slots[slot] = VACATED;
    }
  }

  private int slotOf(int hash, byte[] data, int start, int end) {
    int mask = slots.length - 1;
    int slot = hash & mask;
    for (long entry = slots[slot]; entry != 0; entry = slots[slot]) {
      if ((int) (entry >> Integer.SIZE) == hash
          && entry != VACATED
          && keys.matches((int) entry - 1, data, start, end)) {
        break;
      }
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private void grow() {
    long[] old = slots;
    slots = new long[old.length * 2];
    used = 0;
    int mask = slots.length - 1;
    for (long entry : old) {
      if (entry != 0 && entry != VACATED) {
        int slot = (int) (entry >> Integer.SIZE) & mask;
        while (slots[slot] != 0) {
          slot = (slot + 1) & mask;
        }
        slots[slot] = entry;
        used++;
      }
    }
  }
}
