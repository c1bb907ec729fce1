package dev.graphmill.io.checkpoint;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.io.Checksums;
import dev.graphmill.limits.Limits;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireException;
import dev.graphmill.wire.WireReader;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.snappy.SnappyDecompressor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * Reads a whole table in LevelDB's layout: blocks of prefix-compressed entries, an index block that
 * points at them, and a footer that points at the index.
 *
 * <p>The Java port of LevelDB (org.iq80) is not used: it verifies no block checksums, so a damaged
 * index would be read as sound, and it needs a local file, which a model in an archive is not.
 */
final class SortedTable {
  static final int FOOTER_BYTES = 48;
  static final long MAGIC = 0xdb4775248b80fb57L;

  /** After each block come its compression type and a checksum. */
  private static final int TRAILER_BYTES = 5;

  static final byte UNCOMPRESSED = 0;
  private static final byte SNAPPY = 1;

  /** No Snappy stream expands further than this. */
  private static final int SNAPPY_RATIO = 32;

  private static final int LONGEST_KEY = 1 << 16;

  private final byte[] file;
  private final ByteBuffer numbers;

  private SortedTable(byte[] file) {
    this.file = file;
    this.numbers = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);
  }

  static Map<String, Span> read(byte[] file) {
    SortedTable table = new SortedTable(file);
    require(
        file.length >= FOOTER_BYTES && table.numbers.getLong(file.length - Long.BYTES) == MAGIC,
        "no table footer");
    WireReader footer = new WireReader(file, file.length - FOOTER_BYTES, file.length);
    footer.varint(); // the offset and size of the meta index, which is empty
    footer.varint();
    Map<String, Span> entries = new HashMap<>();
    table.readBlock(footer, (lastKey, handle) -> table.readBlock(handle.reader(), entries::put));
    return entries;
  }

  private Span block(WireReader handle) {
    long offset = handle.varint();
    long size = handle.varint();
    require(
        offset >= 0 && size > 0 && size <= file.length - TRAILER_BYTES - offset,
        "a block out of bounds");
    int start = (int) offset;
    int end = start + (int) size;
    require(
        Checksums.masked(file, start, end - start + 1) == numbers.getInt(end + 1),
        "a block that fails its checksum");
    if (file[end] == UNCOMPRESSED) {
      return new Span(file, start, end);
    }
    long expanded = new WireReader(file, start, end).varint();
    require(
        file[end] == SNAPPY
            && expanded >= 0
            && expanded <= Math.min(Limits.FILE_BYTES, SNAPPY_RATIO * size),
        "an unknown kind of block");
    try {
      byte[] bytes = new byte[(int) expanded];
      new SnappyDecompressor().decompress(file, start, end - start, bytes, 0, bytes.length);
      return Span.of(bytes);
    } catch (MalformedInputException e) {
      throw new WireException("a block that does not decompress", false);
    }
  }

  private void readBlock(WireReader handle, BiConsumer<String, Span> action) {
    Span block = block(handle);
    byte[] data = block.data();
    require(block.length() >= Integer.BYTES, "a block out of bounds");
    int restarts =
        ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN).getInt(block.end() - Integer.BYTES);
    long restartBytes = Integer.BYTES * (1 + Integer.toUnsignedLong(restarts));
    require(restartBytes <= block.length(), "a block out of bounds");
    int entriesEnd = block.end() - (int) restartBytes;
    WireReader reader = new WireReader(data, block.start(), entriesEnd);
    byte[] key = new byte[0];
    while (reader.hasMore()) {
      long shared = reader.varint();
      long added = reader.varint();
      long valueSize = reader.varint();
      int start = reader.end();
      require(
          shared >= 0 && shared <= key.length && added >= 0 && added <= LONGEST_KEY - shared,
          "a key out of bounds");
      require(valueSize >= 0 && valueSize <= entriesEnd - start - added, "an entry out of bounds");
      key = Arrays.copyOf(key, (int) (shared + added));
      System.arraycopy(data, start, key, (int) shared, (int) added);
      Span value = new Span(data, start + (int) added, start + (int) (added + valueSize));
      // The key of a slice starts with a zero, and is no text. It is kept byte for byte.
      action.accept(new String(key, key.length > 0 && key[0] == 0 ? ISO_8859_1 : UTF_8), value);
      reader.reset(value.end(), entriesEnd);
    }
  }

  private static void require(boolean holds, String fault) {
    if (!holds) {
      throw new WireException(fault, false);
    }
  }
}
