package dev.graphmill.ops;

import static java.util.Objects.requireNonNull;

/** A family of registered ops, tested by id. */
public final class OpSet {
  /** A bit for each op. There are hundreds of sets, and they should all stay in the cache. */
  private final long[] members = new long[OpCatalogue.size() / Long.SIZE + 1];

  /** A set that grows. */
  public static final class Seen {
    private final OpSet ops = new OpSet();

    /** Ignores an id that is not the catalogue's. */
    public void add(int opId) {
      if (opId < OpCatalogue.size()) {
        ops.add(opId);
      }
    }

    public boolean hasAnyOf(OpSet family) {
      long common = 0;
      for (int word = 0; word < family.members.length; word++) {
        common |= ops.members[word] & family.members[word];
      }
      return common != 0;
    }
  }

  private OpSet() {}

  /** Throws on a name that the catalogue lacks, so a misspelt op fails at class loading. */
  public static OpSet of(String... names) {
    OpSet set = new OpSet();
    for (String name : names) {
      set.add(requireNonNull(OpCatalogue.named(name), name).id());
    }
    return set;
  }

  static OpSet ofId(int id) {
    OpSet set = new OpSet();
    set.add(id);
    return set;
  }

  private void add(int id) {
    members[id / Long.SIZE] |= 1L << id;
  }

  /** The ops that are in this set or in any of the others. */
  public OpSet union(OpSet... others) {
    OpSet union = new OpSet();
    for (int word = 0; word < members.length; word++) {
      union.members[word] = members[word];
      for (OpSet other : others) {
        union.members[word] |= other.members[word];
      }
    }
    return union;
  }

  public boolean contains(int opId) {
    int word = opId >>> 6;
    return word < members.length && (members[word] >>> opId & 1) != 0;
  }
}
