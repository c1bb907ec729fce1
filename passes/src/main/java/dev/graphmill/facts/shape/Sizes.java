package dev.graphmill.facts.shape;

import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.function.LongUnaryOperator;

/** Arithmetic on sizes, any of which may be unknown. */
final class Sizes {
  private Sizes() {}

  static long plus(long a, long b) {
    if (a == 0 || b == 0) {
      return a + b;
    }
    return a < 0 || b < 0 ? Shape.UNKNOWN : Math.addExact(a, b);
  }

  static long times(long a, long b) {
    if (a == 0 || b == 0 || a == 1 || b == 1) {
      return a * b;
    }
    return a < 0 || b < 0 ? Shape.UNKNOWN : Math.multiplyExact(a, b);
  }

  static long dividedBy(long size, long divisor) {
    Node.require(divisor > 0 && (size < 0 || size % divisor == 0));
    return divisor == 1 ? size : size < 0 ? Shape.UNKNOWN : size / divisor;
  }

  static long[] join(long[]... parts) {
    long[] joined = {};
    for (long[] part : parts) {
      joined = Arrays.copyOf(joined, joined.length + part.length);
      System.arraycopy(part, 0, joined, joined.length - part.length, part.length);
    }
    return joined;
  }

  /** A stream would cost many times the work, on arrays this short. */
  static long[] map(long[] values, LongUnaryOperator change) {
    long[] changed = new long[values.length];
    for (int index = 0; index < values.length; index++) {
      changed[index] = change.applyAsLong(values[index]);
    }
    return changed;
  }

  static long[] keeping(long[] dims, IntPredicate isKept) {
    long[] kept = new long[dims.length];
    int count = 0;
    for (int axis = 0; axis < dims.length; axis++) {
      if (isKept.test(axis)) {
        kept[count++] = dims[axis];
      }
    }
    return Arrays.copyOf(kept, count);
  }

  static long[] range(long[] dims, int from, int to) {
    Node.require(0 <= from && from <= to && to <= dims.length);
    return Arrays.copyOfRange(dims, from, to);
  }

  static long[] from(long[] dims, int from) {
    return range(dims, from, dims.length);
  }

  static long[] inserting(long[] dims, int axis, long size) {
    return join(range(dims, 0, axis), new long[] {size}, from(dims, axis));
  }

  static long[] removing(long[] dims, int axis) {
    return join(range(dims, 0, axis), from(dims, axis + 1));
  }

  static Shape broadcast(Shape a, Shape b) {
    if (!a.hasRank() || !b.hasRank()) {
      return Shape.UNRANKED;
    }
    long[] dims = new long[Math.max(a.rank(), b.rank())];
    for (int back = 1; back <= dims.length; back++) {
      long x = back <= a.rank() ? a.dim(-back) : 1;
      long y = back <= b.rank() ? b.dim(-back) : 1;
      Node.require(x == y || x < 0 || y < 0 || x == 1 || y == 1);
      // An unknown size may be 1, so it only gives way to a size that is known.
      dims[dims.length - back] =
          x == 1 || x == y ? y : y == 1 ? x : Math.max(Shape.UNKNOWN, Math.max(x, y));
    }
    return Shape.of(dims);
  }
}
