package dev.graphmill.tables.drift;

import dev.graphmill.wire.Bytes;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;

/** Hashes that stay the same from release to release, so that runs can be compared. */
final class Digests {
  private static final int BYTES = 16;
  private static final int MOST_BUCKET_BITS = 20;

  private Digests() {}

  static String ofUnordered(long[] parts) {
    long[] sorted = sortedHashes(parts);
    ByteBuffer buffer = ByteBuffer.allocate(sorted.length * Long.BYTES);
    buffer.asLongBuffer().put(sorted);
    return HexFormat.of().formatHex(Bytes.sha256().digest(buffer.array()), 0, BYTES);
  }

  /** Hashes are spread evenly, so their first bits put nearly all of them in their places. */
  private static long[] sortedHashes(long[] hashes) {
    int bits =
        Math.min(MOST_BUCKET_BITS, Integer.SIZE - Integer.numberOfLeadingZeros(hashes.length | 1));
    int[] ends = new int[(1 << bits) + 1];
    for (long hash : hashes) {
      ends[bucketOf(hash, bits) + 1]++;
    }
    for (int bucket = 1; bucket < ends.length; bucket++) {
      ends[bucket] += ends[bucket - 1];
    }
    long[] sorted = new long[hashes.length];
    for (long hash : hashes) {
      sorted[ends[bucketOf(hash, bits)]++] = hash;
    }
    for (int index = 1; index < sorted.length; index++) {
      if (sorted[index - 1] > sorted[index]) {
        int bucket = bucketOf(sorted[index], bits);
        Arrays.sort(sorted, bucket == 0 ? 0 : ends[bucket - 1], ends[bucket]);
      }
    }
    return sorted;
  }

  private static int bucketOf(long hash, int bits) {
    return (int) (hash >> (Long.SIZE - bits)) + (1 << (bits - 1));
  }
}
