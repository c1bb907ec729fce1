package dev.graphmill.wire;

/** A hash table from byte strings to numbers. Keys stay where they are: in the file's bytes. */
public final class SpanIndex {
  public static final int ABSENT = -1;

  /** Reads the key that a stored number stands for. */
  public interface Keys {
    boolean matches(int value, byte[] data, int start, int end);
  }

  private final Keys keys;

  /** Each slot is the key's hash above its value plus one, or zero when free. */
  private long[] slots;

  private int used;

  public SpanIndex(int expected, Keys keys) {
    this.keys = keys;
    this.slots = new long[Integer.highestOneBit(Math.max(4, expected) * 3) << 1];
  }

  public int get(byte[] data, int start, int end) {
    return (int) slots[slotOf(Bytes.hash(data, start, end), data, start, end)] - 1;
  }

  /** Adds the key unless it is there. Returns the value it had, or {@link #ABSENT}. */
  public int putIfAbsent(byte[] data, int start, int end, int value) {
    int hash = Bytes.hash(data, start, end);
    int slot = slotOf(hash, data, start, end);
    if (slots[slot] != 0) {
      return (int) slots[slot] - 1;
    }
    slots[slot] = (long) hash << Integer.SIZE | (value + 1);
    if (++used * 2 > slots.length) {
      grow();
    }
    return ABSENT;
  }

  private int slotOf(int hash, byte[] data, int start, int end) {
    int mask = slots.length - 1;
    int slot = hash & mask;
    for (long entry = slots[slot]; entry != 0; entry = slots[slot]) {
      if ((int) (entry >> Integer.SIZE) == hash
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
    int mask = slots.length - 1;
    for (long entry : old) {
      if (entry != 0) {
        int slot = (int) (entry >> Integer.SIZE) & mask;
        while (slots[slot] != 0) {
          slot = (slot + 1) & mask;
        }
        slots[slot] = entry;
      }
    }
  }
}
