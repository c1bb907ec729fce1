package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodePattern.op;
import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.tensorflow.proto.DataType;

/**
 * Lookups in sibling embedding tables, whose results stand side by side in a Concat or a Pack,
 * become one lookup in one table. An id outside its own table becomes -1, so that it still fails.
 */
public final class MergeLookups extends PatternPass {
  /** Joining and checking the ids costs about as much as this many lookups. */
  private static final int FEWEST = 6;

  private static final long MOST_VALUES = 1 << 27;
  private static final OpSet PACK = OpSet.of("Pack");

  public MergeLookups() {
    super(
        new PassInfo(
                "merge-lookups", "Merges parallel lookups in several embedding tables into one.")
            .mayChange("The message for an id that is out of range gives it as -1."),
        op("ConcatV2", "Pack")
            .where((rewriter, join) -> rewriter.body().dataInputCount(join.node()) >= FEWEST)
            .becomes(MergeLookups::mergeRuns));
  }

  private static void mergeRuns(Match match, Edit edit) {
    Rewriter rewriter = match.rewriter();
    Body body = match.body();
    int join = match.root();
    boolean packs = body.is(join, PACK);
    List<Output> parts =
        body.dataInputs(join).subList(0, body.dataInputCount(join) - (packs ? 0 : 1));
    List<Optional<Lookup>> lookups =
        parts.stream().map(part -> Optional.ofNullable(Lookup.giving(rewriter, part))).toList();
    int rank =
        lookups.stream()
            .flatMap(Optional::stream)
            .mapToInt(one -> one.kind().rank() + (packs ? 1 : 0))
            .findFirst()
            .orElse(0);
    int axis = axisOf(rewriter, join, rank);
    if (rank == 0 || axis < 1 || (packs && (rank != 3 || axis != 1))) {
      return;
    }
    NodeBuilder build = new NodeBuilder(edit, join);
    List<Output> merged = new ArrayList<>();
    for (int start = 0, end; start < parts.size(); start = end) {
      Optional<Lookup.Kind> kind = lookups.get(start).map(Lookup::kind);
      end = start + 1;
      while (end < parts.size()
          && kind.isPresent()
          && lookups.get(end).map(Lookup::kind).equals(kind)) {
        end++;
      }
      if (end - start < (packs ? parts.size() : FEWEST)) {
        merged.addAll(parts.subList(start, end));
      } else {
        List<Lookup> run = lookups.subList(start, end).stream().map(Optional::orElseThrow).toList();
        Output all = lookUpOnce(rewriter, run, build, edit);
        long width = run.size() * kind.orElseThrow().width();
        merged.add(
            axis < rank - 1
                ? all
                : build.add(
                    build.reshape(
                        all,
                        rank == 2 ? build.integers(-1, width) : build.integers(-1, 1, width))));
      }
    }
    if (merged.size() < parts.size()) {
      edit.forward(
          join, merged.size() == 1 ? merged.get(0) : build.concat(DataType.DT_FLOAT, axis, merged));
    }
  }

  /** Counted from the front; negative if it is not known. */
  private static int axisOf(Rewriter rewriter, int join, int rank) {
    Body body = rewriter.body();
    Tensor given =
        body.is(join, PACK)
            ? Tensor.scalar(DataType.DT_INT64, (double) body.attrs(join).integer("axis"))
            : rewriter.constantInput(join, body.dataInputCount(join) - 1);
    boolean fits =
        given != null && given.rank() == 0 && given.getLong(0) >= -rank && given.getLong(0) < rank;
    return fits ? Math.floorMod(requireNonNull(given).getLong(0), rank) : -1;
  }

  /** The result has the shape [rows, lookups, width]. */
  private static Output lookUpOnce(
      Rewriter rewriter, List<Lookup> run, NodeBuilder build, Edit edit) {
    Lookup.Kind kind = run.get(0).kind();
    Map<Integer, Long> readers =
        run.stream().collect(Collectors.groupingBy(Lookup::table, Collectors.counting()));
    Map<Integer, Long> firstRows = new LinkedHashMap<>();
    long rows = 0;
    for (Lookup one : run) {
      // Keras pins the hash to a CPU. An edit lets such a node go only if nothing else reads it.
      one.nodes().forEach(kind.hashDevice().isEmpty() ? edit::skip : edit::remove);
      if (firstRows.putIfAbsent(one.table(), rows) == null) {
        rows += one.rows();
      }
    }
    if (rewriter.isCompiled()) {
      edit.refuse(Refusal.COMPILED); // XLA would clamp the id -1 to a row of the first table
    } else if (rows * kind.width() > MOST_VALUES) {
      edit.refuse("too-large");
    }
    List<Tensor> tables = new ArrayList<>();
    for (int table : firstRows.keySet()) {
      Tensor value = edit.isRefused() ? null : rewriter.constantValue(Output.of(table));
      if (value == null
          || rewriter.isProtected(table)
          || !Objects.equals(readers.get(table), (long) rewriter.body().useCount(table))) {
        edit.refuse("weights-shared");
        return run.get(0).source();
      }
      tables.add(value);
    }
    Output ids =
        rowsInJoinedTable(
            run,
            run.stream().mapToLong(one -> requireNonNull(firstRows.get(one.table()))).toArray(),
            build);
    return build.add(
        NodeSpec.of(
                "GatherV2",
                build.constant(requireNonNull(TensorMath.concat(tables, 0))),
                ids,
                build.scalar(DataType.DT_INT32, 0))
            .attr("Tparams", DataType.DT_FLOAT)
            .attr("Tindices", kind.idType())
            .attr("Taxis", DataType.DT_INT32));
  }

  private static Output rowsInJoinedTable(List<Lookup> run, long[] firstRows, NodeBuilder build) {
    Lookup.Kind kind = run.get(0).kind();
    DataType type = kind.idType();
    DataType sourceType = kind.buckets() > 0 ? DataType.DT_STRING : type;
    List<Output> sources = run.stream().map(Lookup::source).toList();
    Output ids =
        kind.idRank() == 2
            ? build.concat(sourceType, 1, sources)
            : build.add(
                NodeSpec.of("Pack")
                    .inputs(sources)
                    .attr("T", sourceType)
                    .attr("N", sources.size())
                    .attr("axis", 1L));
    if (kind.buckets() > 0) {
      ids =
          build.add(
              NodeSpec.of("StringToHashBucketFast", ids)
                  .attr("num_buckets", kind.buckets())
                  .device(kind.hashDevice()));
    }
    long[] perLookup = {run.size()};
    Output offsets = build.constant(Tensor.ofLongs(type, perLookup, firstRows));
    if (kind.buckets() > 0 && run.stream().allMatch(one -> one.rows() >= kind.buckets())) {
      return build.op("AddV2", type, ids, offsets);
    }
    Output zero = build.scalar(type, 0);
    Output sizes =
        build.constant(
            Tensor.ofLongs(type, perLookup, run.stream().mapToLong(Lookup::rows).toArray()));
    if (kind.wraps()) {
      ids =
          build.op(
              "SelectV2",
              type,
              build.op("Less", type, ids, zero),
              build.op("AddV2", type, ids, sizes),
              ids);
    }
    Output inRange =
        build.add(
            NodeSpec.of(
                "LogicalAnd",
                build.op("GreaterEqual", type, ids, zero),
                build.op("Less", type, ids, sizes)));
    return build.op(
        "SelectV2", type, inRange, build.op("AddV2", type, ids, offsets), build.scalar(type, -1));
  }
}
