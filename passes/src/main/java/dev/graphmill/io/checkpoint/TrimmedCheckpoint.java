package dev.graphmill.io.checkpoint;

import dev.graphmill.io.Checksums;
import dev.graphmill.io.ModelFolder;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.apache.commons.io.IOUtils;
import org.tensorflow.proto.BundleEntryProto;
import org.tensorflow.proto.BundleHeaderProto;

/**
 * A checkpoint of one shard, made of some of another's tensors. They are copied as they stream
 * past.
 */
public final class TrimmedCheckpoint {
  private static final int BUFFER_BYTES = 1 << 17;

  /** A tensor, and where the original has it. */
  record Kept(String key, String shard, BundleEntryProto entry) {}

  private final ModelFolder original;
  private final String prefix;
  private final List<Kept> tensors;
  private final byte[] index;
  private final long shardBytes;

  TrimmedCheckpoint(
      ModelFolder original, String prefix, BundleHeaderProto header, List<Kept> kept) {
    this.original = original;
    this.prefix = prefix;
    // In stored order, since an archive is best read forwards.
    this.tensors =
        kept.stream()
            .sorted(
                Comparator.comparing(Kept::shard).thenComparingLong(one -> one.entry().getOffset()))
            .toList();
    Map<String, byte[]> table = new HashMap<>();
    table.put("", header.toBuilder().setNumShards(1).build().toByteArray());
    long offset = 0;
    for (Kept tensor : tensors) {
      table.put(
          tensor.key(),
          tensor.entry().toBuilder().setShardId(0).setOffset(offset).build().toByteArray());
      offset += tensor.entry().getSize();
    }
    this.index = SortedTableWriter.write(table);
    this.shardBytes = offset;
  }

  /** The index and the shard, by their paths in the model's folder. */
  public Map<String, Long> sizes() {
    return Map.of(
        prefix + ".index", (long) index.length, prefix + ".data-00000-of-00001", shardBytes);
  }

  /**
   * Writes one of the files of {@link #sizes}.
   *
   * @throws dev.graphmill.schemas.GraphException if a tensor fails its checksum or is cut short
   */
  public void write(String file, OutputStream out) throws IOException {
    if (file.equals(prefix + ".index")) {
      out.write(index);
      return;
    }
    byte[] buffer = new byte[BUFFER_BYTES];
    for (Kept tensor : tensors) {
      BundleEntryProto entry = tensor.entry();
      CRC32C checksum = new CRC32C();
      try (InputStream in = original.open(tensor.shard())) {
        in.skipNBytes(entry.getOffset());
        long copied =
            IOUtils.copyLarge(
                new CheckedInputStream(in, checksum), out, 0, entry.getSize(), buffer);
        if (copied != entry.getSize() || Checksums.masked(checksum) != entry.getCrc32C()) {
          throw Checkpoint.damaged("\"" + tensor.key() + "\" fails its checksum");
        }
      }
    }
  }
}
