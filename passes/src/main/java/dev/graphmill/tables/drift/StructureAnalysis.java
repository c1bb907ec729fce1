package dev.graphmill.tables.drift;

import dev.graphmill.facts.weights.ConstantDigest;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.ops.Ops;
import dev.graphmill.schemas.Doc;
import dev.graphmill.schemas.GraphId;
import dev.graphmill.schemas.Table;
import dev.graphmill.tables.Analysis;
import dev.graphmill.tables.Rows;
import dev.graphmill.tables.Subject;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.TensorDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** The {@code structures} table. */
public final class StructureAnalysis implements Analysis {
  /** A row of {@code structures}. */
  public record StructureRow(
      GraphId graph,
      @Doc(
              "A hash of the ops, attributes and edges. It ignores names, node order, devices"
                  + " and weights. Null for a graph with an invalid cycle.")
          @Nullable String structureHash,
      @Doc("A hash of the constants' values and the checksums of a SavedModel's variables.")
          String weightsHash) {}

  public static final Table<StructureRow> STRUCTURES =
      new Table<>(
          "structures",
          "Hashes that find copies of a graph, however it is named, ordered or stored.",
          StructureRow.class);

  private static final int SMALL_CONSTANT_BYTES = 1024;
  private static final AttrsKey<Optional<Long>> OF_SMALL_CONSTANT = AttrsKey.besidesAnnotations();

  @Override
  public List<Table<?>> tables() {
    return List.of(STRUCTURES);
  }

  @Override
  public void run(Subject subject, Rows rows) {
    rows.add(
        STRUCTURES,
        new StructureRow(
            rows.graph(),
            rows.needs(STRUCTURES.column("structure_hash"))
                ? StructureHash.of(subject.graph())
                : null,
            rows.needs(STRUCTURES.column("weights_hash")) ? weightsHash(subject) : ""));
  }

  /**
   * String tensors are left out. A saver stores variable names in them, and names must not affect
   * the hash.
   */
  private static String weightsHash(Subject subject) {
    LongStream.Builder parts = LongStream.builder();
    for (Body body : subject.graph().bodies()) {
      for (int node : body.nodesWithOp(Ops.CONST)) {
        addConstant(body, node, parts);
      }
    }
    Checkpoint checkpoint = subject.checkpoint();
    if (checkpoint != null) {
      checkpoint.entries().values().stream()
          .filter(entry -> entry.getDtype() != DataType.DT_STRING)
          .forEach(entry -> parts.add(entry.getSize() << Integer.SIZE ^ entry.getCrc32C()));
    }
    return Digests.ofUnordered(parts.build().toArray());
  }

  private static void addConstant(Body body, int node, LongStream.Builder parts) {
    Attrs attrs = body.attrs(node);
    Optional<Long> ofSmall = attrs.remember(OF_SMALL_CONSTANT, StructureAnalysis::hashIfSmall);
    if (ofSmall.isPresent()) {
      parts.add(ofSmall.get());
    } else if (DataTypes.width(attrs.type("dtype")) > 0) {
      parts.add(hashOfConstant(attrs, SMALL_CONSTANT_BYTES + 8L * body.storedSize(node)));
    }
  }

  /** Most constants are small, and repeat. */
  private static Optional<Long> hashIfSmall(Attrs constant) {
    ConstantDigest digest =
        DataTypes.width(constant.type("dtype")) > 0 ? ConstantDigest.of(constant) : null;
    return digest == null || digest.bytes() > SMALL_CONSTANT_BYTES
        ? Optional.empty()
        : Optional.of(hashOfConstant(constant, SMALL_CONSTANT_BYTES));
  }

  /** Of the values; or of the stored bytes, if they stand for more than {@code mostBytes}. */
  private static long hashOfConstant(Attrs constant, long mostBytes) {
    ConstantDigest digest = ConstantDigest.of(constant);
    String hash =
        digest != null && digest.bytes() <= mostBytes
            ? digest.values().hash()
            : TensorDigest.hashOf(constant.tensorBytes("value").buffer());
    return HexFormat.fromHexDigitsToLong(hash, 0, 2 * Long.BYTES);
  }
}
