package dev.graphmill.passes.features;

import static dev.graphmill.passes.features.Trail.same;
import static dev.graphmill.rewrite.NodePattern.op;
import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.tensorflow.proto.DataType;

/**
 * A table that was split over parameter servers is read by dealing the ids out to its parts, and
 * stitching the rows together again. That becomes one Gather in the whole table.
 */
public final class JoinPartitions extends PatternPass {
  private static final String[] STITCH = {"DynamicStitch", "ParallelDynamicStitch"};
  private static final String DEAL = "DynamicPartition";
  private static final long MOST_VALUES = 1 << 27;

  public JoinPartitions() {
    super(
        new PassInfo(
            "join-partitions",
            "Replaces a lookup in a partitioned embedding table with one Gather."),
        op(STITCH).becomes(JoinPartitions::join));
  }

  private static void join(Match match, Edit edit) {
    Rewriter rewriter = match.rewriter();
    Trail trail = new Trail(rewriter);
    Output stitch = Output.of(match.root());
    int count = match.body().dataInputCount(match.root()) / 2;
    Output places = trail.input(stitch, 0, STITCH);
    Output dealt = trail.input(trail.input(stitch, count, STITCH), 1, "GatherV2");
    Output choice = trail.input(dealt, 1, DEAL);
    if (!same(choice, trail.input(places, 1, DEAL))
        || match.body().outputCount(dealt.node()) != count) {
      return;
    }
    List<Tensor> parts = new ArrayList<>();
    for (int part = 0; part < count; part++) {
      Output rows = trail.input(stitch, count + part, STITCH);
      Output table = trail.gathered(rows);
      if (table.equals(Trail.LOST)
          || !same(trail.input(stitch, part, STITCH), Trail.port(places, part))
          || !same(trail.input(rows, 1, "GatherV2"), Trail.port(dealt, part))) {
        return;
      }
      Tensor value = rewriter.constantValue(table);
      // A part that something else needs, or needs rows of, would be stored twice.
      if (value == null
          || value.rank() == 0
          || !rewriter.isOnlyReadBy(table, rows.node())
          || !rewriter.hasSoleConsumer(rows.node())) {
        edit.refuse(value == null ? "weights-not-constant" : "weights-shared");
        return;
      }
      parts.add(value);
    }
    Output part = trail.past(choice, "Cast");
    Output row = trail.input(dealt, 0, DEAL);
    long total = parts.stream().mapToLong(one -> one.dim(0)).sum();
    boolean inTurn = trail.is(part, "FloorMod");
    Output ids =
        inTurn
            ? dealtInTurn(trail, part, row, count)
            : dealtInBlocks(trail, part, row, total / count, total % count);
    if (!countsPositions(trail, trail.input(places, 0, DEAL), ids)
        || IntStream.range(0, count)
            .anyMatch(index -> parts.get(index).dim(0) != (total - index + count - 1) / count)) {
      return;
    }
    if (!inTurn && !areSmall(match.body(), new Trail(rewriter), ids)) {
      edit.refuse("ids-may-overflow");
    } else if (rewriter.isCompiled()) {
      edit.refuse(Refusal.COMPILED);
    }
    boolean fits = !edit.isRefused() && parts.stream().mapToLong(Tensor::size).sum() <= MOST_VALUES;
    Tensor table = fits ? TensorMath.concat(parts, 0) : null;
    if (table == null) {
      edit.refuse("too-large");
      return;
    }
    NodeBuilder build = new NodeBuilder(edit, match.root());
    Output whole = build.constant(inTurn ? interleaved(table, count) : table);
    trail.nodes.forEach(edit::skip);
    edit.redefine(
        match.root(),
        NodeBuilder.gather(
            table.dtype(),
            whole,
            match.body().outputType(ids),
            ids,
            build.scalar(DataType.DT_INT32, 0)));
  }

  /** The ids, under the strategy "mod". */
  private static Output dealtInTurn(Trail trail, Output part, Output row, int count) {
    Output ids = left(trail, part, "FloorMod", count);
    return same(ids, left(trail, row, "FloorDiv", count)) ? ids : Trail.LOST;
  }

  /**
   * The ids, under the strategy "div". The first {@code longer} parts have one row more than the
   * others.
   */
  private static Output dealtInBlocks(
      Trail trail, Output part, Output row, long size, long longer) {
    String[] select = {"Select", "SelectV2"};
    Output ids = left(trail, trail.input(part, 0, "Maximum"), "FloorDiv", size + 1);
    Output shifted = left(trail, trail.input(part, 1, "Maximum"), "FloorDiv", size);
    boolean fits =
        size > 0
            && same(
                ids,
                longer == 0 && same(ids, shifted) ? shifted : left(trail, shifted, "Sub", longer))
            && same(part, left(trail, trail.input(row, 0, select), "Less", longer))
            && same(ids, left(trail, trail.input(row, 1, select), "FloorMod", size + 1))
            && same(shifted, left(trail, trail.input(row, 2, select), "FloorMod", size));
    return fits ? ids : Trail.LOST;
  }

  /** The x in {@code op(x, right)}. */
  private static Output left(Trail trail, Output tensor, String op, long right) {
    return trail.isScalar(trail.input(tensor, 1, op), right)
        ? trail.input(tensor, 0, op)
        : Trail.LOST;
  }

  private static boolean countsPositions(Trail trail, Output positions, Output ids) {
    Shape shape = trail.shape(ids);
    long[] given = trail.integers(positions);
    if (shape.rank() != 1 || given != null) {
      return given != null
          && shape.equals(Shape.of(given.length))
          && Arrays.equals(given, LongStream.range(0, given.length).toArray());
    }
    Output limit = trail.input(positions, 1, "Range");
    return trail.isScalar(trail.input(positions, 0, "Range"), 0)
        && trail.isScalar(trail.input(positions, 2, "Range"), 1)
        && (same(trail.input(limit, 0, "Size"), ids)
            || (shape.isStatic() && trail.isScalar(limit, shape.dim(0))));
  }

  /**
   * The original cuts the number of a part to 32 bits, so it finds a row for some huge ids, where
   * one Gather would fail.
   */
  private static boolean areSmall(Body body, Trail trail, Output ids) {
    Output source = ids.port() == 0 ? trail.past(ids, "Unique") : ids;
    if (trail.is(source, "SparseFillEmptyRows")
        && source.port() == 1
        && trail.isScalar(body.input(source.node(), 3), 0)) {
      source = body.input(source.node(), 1);
    }
    while (trail.is(source, "GatherV2", "Reshape")) {
      source = body.input(source.node(), 0);
    }
    boolean hashed =
        trail.is(source, "StringToHashBucketFast", "StringToHashBucketStrong", "StringToHashBucket")
            || (trail.is(source, "SparseCross") && source.port() == 1);
    long buckets = hashed ? body.attrs(source.node()).integer("num_buckets") : 0;
    return (buckets > 0 && buckets <= Integer.MAX_VALUE)
        || body.outputType(trail.past(source, "Cast")) == DataType.DT_INT32;
  }

  private static Tensor interleaved(Tensor joined, int count) {
    long total = joined.dim(0);
    long[] order =
        LongStream.range(0, total)
            .map(
                id ->
                    id % count * (total / count) + Math.min(id % count, total % count) + id / count)
            .toArray();
    return requireNonNull(
        TensorMath.gather(joined, Tensor.ofLongs(DataType.DT_INT64, new long[] {total}, order), 0));
  }
}
