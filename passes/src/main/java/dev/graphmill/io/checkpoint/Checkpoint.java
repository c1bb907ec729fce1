package dev.graphmill.io.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.graphmill.io.Checksums;
import dev.graphmill.io.Extent;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.ScratchFile;
import dev.graphmill.limits.Deadline;
import dev.graphmill.limits.Limits;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorDigest;
import dev.graphmill.tensor.TensorProtos;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.BundleEntryProto;
import org.tensorflow.proto.BundleHeaderProto;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorShapeProto;
import org.tensorflow.proto.TensorSliceProto;

/**
 * A model's variables: a tensor bundle. Its index is a sorted table in LevelDB's layout, from each
 * name to a place in one of the data shards. Only the index is read up front.
 */
public final class Checkpoint {
  /** Where a SavedModel has its checkpoint. */
  public static final String SAVED_MODEL_PREFIX = "variables/variables";

  private static final String META_EXTENSION = ".meta";
  private static final int LARGEST_INDEX = 256 << 20;

  /**
   * A read goes through a native buffer of its own size, and is summed while it is in the cache.
   */
  private static final int LARGEST_READ = 1 << 17;

  private final ModelFolder folder;
  private final BundleHeaderProto header;
  private final SortedMap<String, BundleEntryProto> entries = new TreeMap<>();

  private final SortedMap<String, Span> slices = new TreeMap<>();
  private final Map<Integer, Long> shardSizes = new HashMap<>();
  private final Map<String, TensorDigest> digests = new HashMap<>();
  private final String prefix;

  private Checkpoint(ModelFolder folder, String prefix, Map<String, Span> table) {
    this.prefix = prefix;
    this.folder = folder;
    this.header = table.getOrDefault("", Span.EMPTY).parse(BundleHeaderProto.parser());
    // The empty key is the header. Keys that start with a zero byte are slices of a variable.
    table.forEach(
        (key, value) -> {
          if (!key.isEmpty() && key.charAt(0) != 0) {
            entries.put(key, value.parse(BundleEntryProto.parser()));
          } else if (!key.isEmpty()) {
            slices.put(key, value);
          }
        });
  }

  /** What the names of a model's checkpoint files start with, in its folder. */
  public static String prefixOf(String modelPath) {
    String name = modelPath.substring(modelPath.lastIndexOf('/') + 1);
    return name.endsWith(META_EXTENSION)
        ? name.substring(0, name.length() - META_EXTENSION.length())
        : SAVED_MODEL_PREFIX;
  }

  /** The checkpoint of a SavedModel, or the one beside a {@code .meta} file. */
  public static @Nullable Checkpoint of(ModelSource source) {
    return in(source.folder(), prefixOf(source.path()));
  }

  public static @Nullable Checkpoint in(ModelFolder folder) {
    return in(folder, SAVED_MODEL_PREFIX);
  }

  /**
   * Null if the folder has no checkpoint.
   *
   * @throws GraphException if its index is damaged
   */
  public static @Nullable Checkpoint in(ModelFolder folder, String prefix) {
    try {
      long size = folder.size(prefix + ".index");
      if (size == ModelFolder.ABSENT) {
        return null;
      }
      if (size > LARGEST_INDEX) {
        throw damaged("its index is past the limit of 256 MiB");
      }
      return new Checkpoint(
          folder, prefix, SortedTable.read(folder.read(prefix + ".index", 0, (int) size)));
    } catch (WireException e) {
      throw damaged("its index has " + e.getMessage());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Each tensor's type, shape and size, by name. */
  public Map<String, BundleEntryProto> entries() {
    return Collections.unmodifiableMap(entries);
  }

  /** Whether two keys are one, or their entries have the same type, shape and checksum. */
  public boolean holdsTheSame(String key, String otherKey) {
    BundleEntryProto one = entries.get(key);
    BundleEntryProto other = entries.get(otherKey);
    if (key.equals(otherKey) || one == null || other == null) {
      return key.equals(otherKey);
    }
    // A tensor in slices has its checksums there.
    return one.getDtype() == other.getDtype()
        && one.getShape().equals(other.getShape())
        && checksumsOf(key, one).equals(checksumsOf(otherKey, other));
  }

  private List<Integer> checksumsOf(String key, BundleEntryProto entry) {
    return parts(key, entry).stream().map(part -> part.entry().getCrc32C()).toList();
  }

  public Set<String> keysStartingWith(String start) {
    return Collections.unmodifiableSet(entries.subMap(start, start + Character.MAX_VALUE).keySet());
  }

  /** The index and the data shards, relative to the model's folder. */
  public List<String> files() {
    Stream<String> shards = storedEntries().map(this::shardOf);
    return Stream.concat(Stream.of(prefix + ".index"), shards.distinct()).toList();
  }

  /** What the names of its files start with. */
  public String prefix() {
    return prefix;
  }

  public boolean isOfSavedModel() {
    return prefix.equals(SAVED_MODEL_PREFIX);
  }

  public boolean canRead(String key) {
    return bytesOf(key, "") >= 0;
  }

  /**
   * The size of a tensor, or of a slice of it in RestoreV2's notation. It is negative unless the
   * tensor is there, numeric, little-endian and under 2 GiB, and its shards are there too.
   */
  public long bytesOf(String key, String slice) {
    BundleEntryProto entry = entries.get(key);
    SliceBox wanted = entry == null ? null : SliceBox.parse(slice, shapeOf(entry));
    if (entry == null
        || wanted == null
        || DataTypes.width(entry.getDtype()) <= 0
        || header.getEndianness() != BundleHeaderProto.Endianness.LITTLE) {
      return -1;
    }
    double bytes = wanted.elements() * DataTypes.width(entry.getDtype());
    boolean present =
        parts(key, entry).stream()
            .allMatch(
                part ->
                    part.entry().getSize() < Limits.FILE_BYTES
                        && shardSize(part.entry()) != ModelFolder.ABSENT);
    return present && bytes < Limits.FILE_BYTES ? (long) bytes : -1;
  }

  /**
   * Whether a tensor of any size is numeric, and lies in one piece within a shard that is there.
   */
  public boolean isInOnePiece(String key) {
    BundleEntryProto entry = entries.get(key);
    return entry != null
        && entry.getSlicesCount() == 0
        && header.getEndianness() == BundleHeaderProto.Endianness.LITTLE
        && key.indexOf('\uFFFD')
            < 0 // stands for bytes that are no UTF-8, and cannot be written back
        && DataTypes.width(entry.getDtype()) > 0
        && entry.getOffset() >= 0
        && entry.getSize() == regionOf(key, "").elements() * widthOf(key)
        && entry.getSize() <= shardSize(entry) - entry.getOffset();
  }

  /** A copy with only these tensors, each of which {@link #isInOnePiece}. */
  public TrimmedCheckpoint keeping(Collection<String> keys) {
    List<TrimmedCheckpoint.Kept> kept = new ArrayList<>();
    for (String key : keys) {
      BundleEntryProto entry = requireNonNull(entries.get(key));
      kept.add(new TrimmedCheckpoint.Kept(key, shardOf(entry), entry));
    }
    return new TrimmedCheckpoint(folder, prefix, header, kept);
  }

  /**
   * Whether {@link #stored} can give a tensor of any type, or a slice of it in RestoreV2's
   * notation. It cannot if it would have to join pieces into 2 GiB or more.
   */
  public boolean has(String key, String slice) {
    return onePieceOf(key, slice) != null || bytesOf(key, slice) >= 0;
  }

  /**
   * What {@link #has} allows. It is read only if it lies in several pieces, which are joined in the
   * file.
   */
  public StoredTensor stored(String key, String slice, ScratchFile scratch) {
    Part part = onePieceOf(key, slice);
    if (part == null) {
      return StoredTensor.of(read(key, slice), scratch);
    }
    BundleEntryProto entry = part.entry();
    if (widthOf(key) > 0) {
      requireFit(key, part, widthOf(key));
    } else if (entry.getOffset() < 0
        || entry.getSize() < 0
        || entry.getSize() > shardSize(entry) - entry.getOffset()) {
      throw damaged("\"" + key + "\" does not fit its shard");
    }
    return new StoredTensor(
        "\"" + key + "\"",
        entry.toBuilder().setShape(TensorProtos.shapeOf(part.region().size())).build(),
        new Extent.InOriginal(shardOf(entry), entry.getOffset(), entry.getSize()),
        folder);
  }

  private @Nullable Part onePieceOf(String key, String slice) {
    BundleEntryProto entry = entries.get(key);
    SliceBox wanted = entry == null ? null : SliceBox.parse(slice, shapeOf(entry));
    if (entry == null
        || wanted == null
        || header.getEndianness() != BundleHeaderProto.Endianness.LITTLE) {
      return null;
    }
    return parts(key, entry).stream()
        .filter(
            part ->
                Arrays.equals(part.region().start(), wanted.start())
                    && Arrays.equals(part.region().size(), wanted.size()))
        .filter(part -> shardSize(part.entry()) != ModelFolder.ABSENT)
        .findFirst()
        .orElse(null);
  }

  /** Reads a tensor that {@link #canRead} allows, the first time only. */
  public TensorDigest digest(String key) {
    return digests.computeIfAbsent(key, unused -> TensorDigest.of(read(key)));
  }

  /** The shards that are lost (true), or end before their last tensor does (false). */
  public SortedMap<String, Boolean> lostOrCutShards() {
    SortedMap<String, Boolean> lostByShard = new TreeMap<>();
    storedEntries()
        .filter(
            entry ->
                entry.getSlicesCount() == 0
                    && entry.getSize() > shardSize(entry) - entry.getOffset())
        .forEach(entry -> lostByShard.put(shardOf(entry), shardSize(entry) == ModelFolder.ABSENT));
    return lostByShard;
  }

  /** A hash of the names and checksums of the numeric tensors, which changes when a value does. */
  public String fingerprint() {
    StringBuilder sums = new StringBuilder();
    entries.forEach(
        (key, entry) ->
            sums.append(
                entry.getDtype() == DataType.DT_STRING
                    ? ""
                    : key + " " + entry.getCrc32C() + "\n"));
    slices
        .values()
        .forEach(
            slice -> sums.append(slice.parse(BundleEntryProto.parser()).getCrc32C()).append('\n'));
    return TensorDigest.hashOf(Span.of(sums.toString()).buffer());
  }

  private Stream<BundleEntryProto> storedEntries() {
    return Stream.concat(
        entries.values().stream(),
        slices.values().stream().map(slice -> slice.parse(BundleEntryProto.parser())));
  }

  public Tensor read(String key) {
    return read(key, "");
  }

  /** Reads what {@link #bytesOf} allows, and checks its checksums. */
  public Tensor read(String key, String slice) {
    long[] shape = shapeOf(key, slice);
    byte[] bytes = new byte[(int) regionOf(key, slice).elements() * widthOf(key)];
    read(key, slice, bytes, 0);
    return Tensor.wrap(requireNonNull(entries.get(key)).getDtype(), shape, bytes, 0);
  }

  /**
   * The shape of what {@link #bytesOf} allows. Its shards are seen to be that large, so that a
   * damaged index cannot make a caller allocate gigabytes.
   */
  public long[] shapeOf(String key, String slice) {
    SliceBox wanted = regionOf(key, slice);
    partsHolding(key, wanted);
    return wanted.size();
  }

  /** As {@link #read(String, String)}, into an array from an offset on. */
  public void read(String key, String slice, byte[] target, int offset) {
    SliceBox wanted = regionOf(key, slice);
    List<Part> parts = partsHolding(key, wanted);
    if (parts.size() == 1 && parts.get(0).region().elements() == wanted.elements()) {
      readChecked(key, parts.get(0).entry(), target, offset);
      return;
    }
    for (Part part : parts) {
      byte[] stored = new byte[(int) part.entry().getSize()];
      readChecked(key, part.entry(), stored, 0);
      wanted
          .overlap(part.region())
          .copy(part.region(), stored, wanted, target, offset, widthOf(key));
    }
  }

  private SliceBox regionOf(String key, String slice) {
    return requireNonNull(SliceBox.parse(slice, shapeOf(requireNonNull(entries.get(key)))));
  }

  private int widthOf(String key) {
    return DataTypes.width(requireNonNull(entries.get(key)).getDtype());
  }

  private List<Part> partsHolding(String key, SliceBox wanted) {
    BundleEntryProto entry = requireNonNull(entries.get(key));
    int width = DataTypes.width(entry.getDtype());
    List<Part> parts =
        parts(key, entry).stream()
            .filter(part -> part.region().overlap(wanted).elements() > 0)
            .toList();
    if (parts.stream().mapToDouble(part -> part.region().overlap(wanted).elements()).sum()
        != wanted.elements()) {
      throw damaged("the slices of \"" + key + "\" do not make it up");
    }
    parts.forEach(part -> requireFit(key, part, width));
    return parts;
  }

  /** A stretch of a shard, and the part of a tensor that it holds. */
  private record Part(SliceBox region, BundleEntryProto entry) {}

  private List<Part> parts(String key, BundleEntryProto entry) {
    long[] shape = shapeOf(entry);
    if (entry.getSlicesCount() == 0) {
      return List.of(new Part(new SliceBox(new long[shape.length], shape), entry));
    }
    // A slice's key is a zero, the name, the bytes 0 and 1, and then its extents in a code that
    // sorts.
    String name = "\0" + new String(key.getBytes(UTF_8), StandardCharsets.ISO_8859_1) + "\0";
    List<Span> stored = List.copyOf(slices.subMap(name + "\1", name + "\2").values());
    List<TensorSliceProto> extents =
        entry.getSlicesList().stream().sorted(SliceBox.KEY_ORDER).toList();
    List<Part> parts = new ArrayList<>();
    for (TensorSliceProto extent : extents) {
      SliceBox region = SliceBox.of(extent, shape);
      if (region == null || stored.size() != extents.size()) {
        throw damaged("the slices of \"" + key + "\" do not make it up");
      }
      parts.add(new Part(region, stored.get(parts.size()).parse(BundleEntryProto.parser())));
    }
    return parts;
  }

  private static long[] shapeOf(BundleEntryProto entry) {
    long[] shape =
        entry.getShape().getDimList().stream().mapToLong(TensorShapeProto.Dim::getSize).toArray();
    if (Arrays.stream(shape).anyMatch(size -> size < 0)) {
      throw damaged("a tensor has a negative size");
    }
    return shape;
  }

  private void requireFit(String key, Part part, int width) {
    BundleEntryProto entry = part.entry();
    if (entry.getOffset() < 0
        || entry.getSize() != part.region().elements() * width
        || entry.getSize() > shardSize(entry) - entry.getOffset()) {
      throw damaged("\"" + key + "\" does not fit its shard");
    }
  }

  private void readChecked(String key, BundleEntryProto entry, byte[] target, int offset) {
    Deadline.check();
    try (InputStream in = folder.open(shardOf(entry))) {
      in.skipNBytes(entry.getOffset());
      CRC32C checksum = new CRC32C();
      for (int done = 0, length; done < entry.getSize(); done += length) {
        length = (int) Math.min(LARGEST_READ, entry.getSize() - done);
        IOUtils.readFully(in, target, offset + done, length);
        checksum.update(target, offset + done, length);
      }
      if (Checksums.masked(checksum) != entry.getCrc32C()) {
        throw damaged("\"" + key + "\" fails its checksum");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Asking a remote store for a size takes a round trip, and a model has thousands of tensors. */
  private long shardSize(BundleEntryProto entry) {
    return shardSizes.computeIfAbsent(
        entry.getShardId(),
        unused -> {
          try {
            return folder.size(shardOf(entry));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private String shardOf(BundleEntryProto entry) {
    return String.format(
        Locale.ROOT, "%s.data-%05d-of-%05d", prefix, entry.getShardId(), header.getNumShards());
  }

  static GraphException damaged(String how) {
    return new GraphException(ErrorCode.BAD_CHECKPOINT, "The checkpoint cannot be read: " + how);
  }
}
