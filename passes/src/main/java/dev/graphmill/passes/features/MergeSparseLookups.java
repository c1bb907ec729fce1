package dev.graphmill.passes.features;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.tensorflow.proto.DataType;

/**
 * The {@link SparseLookup}s that one Concat, Pack or AddN reads become one lookup in one table.
 * Their rows are numbered through, and an id outside its own table becomes -1, so that it still
 * fails.
 */
public final class MergeSparseLookups implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
              "merge-sparse-lookups",
              "Merges the embedding lookups of parallel feature columns into one.")
          .mayChange("The message for an id that is out of range gives it as -1.");
  private static final OpSet JOINS = OpSet.of("ConcatV2", "Pack", "AddN");
  private static final OpSet FILL = OpSet.of("SparseFillEmptyRows");
  private static final DataType ID = DataType.DT_INT64;

  /** The merged form has about as many nodes as two lookups. */
  private static final int FEWEST = 3;

  /** The review of one edit takes time that grows with the square of its lookups. */
  private static final int MOST = 256;

  private static final long MOST_VALUES = 1 << 27;

  private record Kind(String combiner, long width, DataType idType) {}

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int join : body.hasOp(FILL) ? body.nodesWithOp(JOINS) : new int[0]) {
      Map<Kind, List<SparseLookup>> byKind = new LinkedHashMap<>();
      for (Output part : body.dataInputs(join)) {
        // With the join as their only reader, all lookups run for the same fetches, and none feeds
        // another.
        SparseLookup lookup =
            rewriter.hasSoleConsumer(part.node()) ? SparseLookup.giving(rewriter, part) : null;
        if (lookup != null) {
          Kind kind =
              new Kind(
                  lookup.combiner(),
                  rewriter.shapes().shape(lookup.table()).dim(1),
                  body.outputType(lookup.ids()));
          byKind.computeIfAbsent(kind, unused -> new ArrayList<>()).add(lookup);
        }
      }
      for (List<SparseLookup> alike : byKind.values()) {
        for (List<SparseLookup> group : groups(rewriter, withOwnTables(rewriter, alike))) {
          if (group.size() >= FEWEST) {
            merge(rewriter, join, group);
          }
        }
      }
    }
  }

  /** A table that something else reads would be stored twice. */
  private static List<SparseLookup> withOwnTables(Rewriter rewriter, List<SparseLookup> lookups) {
    Map<Output, Long> readers =
        lookups.stream().collect(Collectors.groupingBy(SparseLookup::table, Collectors.counting()));
    List<SparseLookup> own = new ArrayList<>();
    for (SparseLookup lookup : lookups) {
      int table = lookup.table().node();
      if (!rewriter.body().is(table, Ops.CONST) || rewriter.constantValue(lookup.table()) == null) {
        rewriter.decline(lookup.result(), "weights-not-constant");
      } else if (rewriter.isProtected(table)
          || requireNonNull(readers.get(lookup.table())) != rewriter.body().useCount(table)) {
        rewriter.decline(lookup.result(), "weights-shared");
      } else {
        own.add(lookup);
      }
    }
    return own;
  }

  /** Lookups in one table stay together. */
  private static List<List<SparseLookup>> groups(Rewriter rewriter, List<SparseLookup> lookups) {
    List<List<SparseLookup>> groups = new ArrayList<>();
    List<SparseLookup> last = List.of();
    long values = 0;
    for (List<SparseLookup> sharing :
        lookups.stream()
            .collect(
                Collectors.groupingBy(SparseLookup::table, LinkedHashMap::new, Collectors.toList()))
            .values()) {
      long more = rewriter.shapes().shape(sharing.get(0).table()).elementCount();
      if (more > MOST_VALUES || sharing.size() > MOST) {
        sharing.forEach(lookup -> rewriter.decline(lookup.result(), "too-large"));
        continue;
      }
      if (groups.isEmpty() || values + more > MOST_VALUES || last.size() + sharing.size() > MOST) {
        last = new ArrayList<>();
        groups.add(last);
        values = 0;
      }
      last.addAll(sharing);
      values += more;
    }
    return groups;
  }

  private static void merge(Rewriter rewriter, int join, List<SparseLookup> group) {
    if (rewriter.isCompiled()) {
      rewriter.decline(join, Refusal.COMPILED);
      return;
    }
    Map<Output, Long> firstRows = new HashMap<>();
    List<Tensor> tables = new ArrayList<>();
    long[] starts = new long[group.size()];
    long[] sizes = new long[group.size()];
    long rows = 0;
    for (int index = 0; index < group.size(); index++) {
      Tensor table = requireNonNull(rewriter.constantValue(group.get(index).table()));
      if (firstRows.putIfAbsent(group.get(index).table(), rows) == null) {
        tables.add(table);
        rows += table.dim(0);
      }
      starts[index] = requireNonNull(firstRows.get(group.get(index).table()));
      sizes[index] = table.dim(0);
    }
    Edit edit = rewriter.edit(join);
    NodeBuilder build = new NodeBuilder(edit, join);
    Output parts =
        lookUpOnce(
            build,
            group,
            rewriter.body().outputType(group.get(0).ids()),
            requireNonNull(TensorMath.concat(tables, 0)),
            starts,
            sizes);
    for (int index = 0; index < group.size(); index++) {
      SparseLookup lookup = group.get(index);
      lookup.nodes().forEach(edit::skip);
      edit.forward(lookup.result(), new Output(parts.node(), index));
    }
    edit.commit();
  }

  /** Gives a node with one output for each lookup. */
  private static Output lookUpOnce(
      NodeBuilder build,
      List<SparseLookup> group,
      DataType idType,
      Tensor table,
      long[] starts,
      long[] sizes) {
    List<Output> idLists = group.stream().map(SparseLookup::ids).toList();
    Output allIds = build.cast(build.concat(idType, 0, idLists), idType, ID);
    Output kept =
        flat(
            build,
            build.op(
                "Where",
                DataType.DT_BOOL,
                build.op("GreaterEqual", ID, allIds, build.scalar(ID, 0))));
    Output feature = featureAt(build, idType, idLists, kept);

    Output ids = pick(build, allIds, kept);
    long[] perFeature = {group.size()};
    Output inRange =
        build.op(
            "Less",
            ID,
            ids,
            pick(build, build.constant(Tensor.ofLongs(ID, perFeature, sizes)), feature));
    Output moved =
        build.op(
            "AddV2",
            ID,
            ids,
            pick(build, build.constant(Tensor.ofLongs(ID, perFeature, starts)), feature));
    Output tableRows = build.op("SelectV2", ID, inRange, moved, build.scalar(ID, -1));

    Output rowCounts =
        everyOther(
            build, build.concat(ID, 0, group.stream().map(SparseLookup::denseShape).toList()));
    Output ownRows =
        everyOther(
            build,
            flat(build, build.concat(ID, 0, group.stream().map(SparseLookup::indices).toList())));
    Output segments =
        build.op(
            "AddV2",
            ID,
            pick(build, ownRows, kept),
            pick(build, cumsum(build, rowCounts, true), feature));
    Output total =
        build.add(
            NodeSpec.of("Sum", rowCounts, build.integers(0))
                .attr("T", ID)
                .attr("Tidx", DataType.DT_INT32));
    Output combined =
        build.add(
            NodeBuilder.real(
                    group.get(0).combiner() + "WithNumSegments",
                    build.constant(table),
                    tableRows,
                    build.cast(segments, ID, DataType.DT_INT32),
                    total)
                .attr("Tidx", ID)
                .attr("Tnumsegments", ID));
    return build.add(
        NodeBuilder.real("SplitV", combined, rowCounts, build.scalar(DataType.DT_INT32, 0))
            .attr("Tlen", ID)
            .attr("num_split", group.size()));
  }

  /** For each position in the joined ids, the number of the list that it came from. */
  private static Output featureAt(
      NodeBuilder build, DataType idType, List<Output> idLists, Output positions) {
    int lengths =
        build
            .add(
                NodeSpec.of("ShapeN")
                    .inputs(idLists)
                    .attr("T", idType)
                    .attr("N", idLists.size())
                    .attr("out_type", ID))
            .node();
    Output ends =
        cumsum(
            build,
            build.concat(
                ID,
                0,
                IntStream.range(0, idLists.size())
                    .mapToObj(port -> new Output(lengths, port))
                    .toList()),
            false);
    return flat(
        build,
        build.add(
            NodeSpec.of(
                    "UpperBound", reshaped(build, ends, 1, -1), reshaped(build, positions, 1, -1))
                .attr("T", ID)
                .attr("out_type", ID)));
  }

  private static Output pick(NodeBuilder build, Output numbers, Output positions) {
    return build.add(
        NodeBuilder.gather(ID, numbers, ID, positions, build.scalar(DataType.DT_INT32, 0)));
  }

  private static Output cumsum(NodeBuilder build, Output numbers, boolean exclusive) {
    return build.add(
        NodeSpec.of("Cumsum", numbers, build.scalar(DataType.DT_INT32, 0))
            .attr("T", ID)
            .attr("Tidx", DataType.DT_INT32)
            .attr("exclusive", exclusive));
  }

  private static Output everyOther(NodeBuilder build, Output numbers) {
    return build.add(
        NodeSpec.of(
                "StridedSlice", numbers, build.integers(0), build.integers(0), build.integers(2))
            .attr("T", ID)
            .attr("Index", DataType.DT_INT32)
            .attr("end_mask", 1L));
  }

  private static Output flat(NodeBuilder build, Output numbers) {
    return reshaped(build, numbers, -1);
  }

  private static Output reshaped(NodeBuilder build, Output numbers, long... sizes) {
    return build.add(
        NodeSpec.of("Reshape", numbers, build.integers(sizes))
            .attr("T", ID)
            .attr("Tshape", DataType.DT_INT32));
  }
}
