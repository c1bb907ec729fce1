package dev.graphmill.wire;

import com.google.protobuf.UnsafeByteOperations;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;

/** Hashing and checks over byte ranges, eight bytes at a time. */
public final class Bytes {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  static final long MIX = 0x9E3779B97F4A7C15L;
  private static final long HIGH_BITS = 0x8080808080808080L;

  private Bytes() {}

  /** Eight bytes as one number, the first of them lowest. */
  static long word(byte[] data, int start) {
    return (long) LONGS.get(data, start);
  }

  static int hash(byte[] data, int start, int end) {
    long hash = end - start;
    if (end - start < Long.BYTES) {
      for (int at = start; at < end; at++) {
        hash = hash << 8 | (data[at] & 0xFF);
      }
    } else {
      int last = end - Long.BYTES;
      for (int at = start; at < last; at += Long.BYTES) {
        hash = Long.rotateLeft((hash ^ word(data, at)) * MIX, 29);
      }
      hash ^= word(data, last);
    }
    hash *= MIX;
    return (int) (((hash ^ hash >>> 32) * MIX) >>> 32);
  }

  /** For short runs, such as names. They differ most at their ends, so it starts there. */
  static boolean equal(byte[] a, int aStart, byte[] b, int bStart, int length) {
    if (length < Long.BYTES) {
      return Arrays.equals(a, aStart, aStart + length, b, bStart, bStart + length);
    }
    for (int at = length - Long.BYTES; at > 0; at -= Long.BYTES) {
      if (word(a, aStart + at) != word(b, bStart + at)) {
        return false;
      }
    }
    return word(a, aStart) == word(b, bStart);
  }

  public static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256", e);
    }
  }

  /** Whether the range is well-formed UTF-8, as protobuf demands of a string field. */
  public static boolean isUtf8(byte[] data, int start, int end) {
    return isAscii(data, start, end)
        || UnsafeByteOperations.unsafeWrap(data, start, end - start).isValidUtf8();
  }

  public static boolean isAscii(byte[] data, int start, int end) {
    long seen = 0;
    if (end - start < Long.BYTES) {
      for (int at = start; at < end; at++) {
        seen |= data[at];
      }
    } else {
      seen = word(data, start);
      for (int at = end - Long.BYTES; at > start; at -= Long.BYTES) {
        seen |= word(data, at);
      }
    }
    return (seen & HIGH_BITS) == 0;
  }
}
