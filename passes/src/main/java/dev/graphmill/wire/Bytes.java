package dev.graphmill.wire;

import com.google.protobuf.UnsafeByteOperations;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** Hashing and checks over byte ranges, eight bytes at a time. */
public final class Bytes {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long MIX = 0x9E3779B97F4A7C15L;
  private static final long HIGH_BITS = 0x8080808080808080L;

  private Bytes() {}

  public static int hash(byte[] data, int start, int end) {
    long hash = end - start;
    if (end - start < Long.BYTES) {
      for (int at = start; at < end; at++) {
        hash = hash << 8 | (data[at] & 0xFF);
      }
    } else {
      int last = end - Long.BYTES;
      for (int at = start; at < last; at += Long.BYTES) {
        hash = (hash ^ (long) LONGS.get(data, at)) * MIX;
        hash ^= hash >>> 29;
      }
      hash ^= (long) LONGS.get(data, last);
    }
    hash *= MIX;
    return (int) (((hash ^ hash >>> 32) * MIX) >>> 32);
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
    long seen = 0;
    if (end - start < Long.BYTES) {
      for (int at = start; at < end; at++) {
        seen |= data[at];
      }
    } else {
      int last = end - Long.BYTES;
      for (int at = start; at < last; at += Long.BYTES) {
        seen |= (long) LONGS.get(data, at);
      }
      seen |= (long) LONGS.get(data, last);
    }
    return (seen & HIGH_BITS) == 0
        || UnsafeByteOperations.unsafeWrap(data, start, end - start).isValidUtf8();
  }
}
