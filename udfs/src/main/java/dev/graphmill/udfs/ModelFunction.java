package dev.graphmill.udfs;

import dev.graphmill.audit.FindingRow;
import dev.graphmill.engine.Mill;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.engine.Outcome;
import dev.graphmill.engine.Pipeline;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.OutputForm;
import dev.graphmill.options.Options;
import dev.graphmill.schemas.Column;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.RowBuffer;
import dev.graphmill.schemas.RowSink;
import dev.graphmill.schemas.Table;
import dev.graphmill.tables.drift.StructureAnalysis;
import dev.graphmill.tables.drift.StructureAnalysis.StructureRow;
import dev.graphmill.tables.rewrites.PassNoteRow;
import dev.graphmill.tables.scan.OpCounts;
import dev.graphmill.tables.xla.ClusterAnalysis;
import dev.graphmill.tables.xla.ClusterAnalysis.ClusterOpRow;
import dev.graphmill.tables.xla.ClusterSummary;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * What each SQL function makes of a file's bytes. They use the same {@link Mill} as the batch job.
 */
enum ModelFunction {
  OP_HISTOGRAM {
    @Override
    DataType resultType() {
      return DataTypes.createMapType(DataTypes.StringType, DataTypes.LongType, false);
    }

    @Override
    Object apply(ModelSource source, String unused) throws IOException {
      Map<String, Long> counts = opCounts(source);
      return new ArrayBasedMapData(
          new GenericArrayData(counts.keySet().stream().map(UTF8String::fromString).toArray()),
          new GenericArrayData(counts.values().toArray()));
    }
  },

  NODE_COUNT {
    @Override
    DataType resultType() {
      return DataTypes.LongType;
    }

    @Override
    Object apply(ModelSource source, String unused) throws IOException {
      return opCounts(source).values().stream().mapToLong(Long::longValue).sum();
    }
  },

  STRUCTURE_HASH {
    @Override
    @Nullable Object apply(ModelSource source, String unused) throws IOException {
      StringJoiner hashes = new StringJoiner(",");
      for (StructureRow row : rows(source, StructureAnalysis.STRUCTURES)) {
        String hash = row.structureHash();
        if (hash == null) {
          return null;
        }
        hashes.add(hash);
      }
      return UTF8String.fromString(hashes.toString());
    }
  },

  FINDINGS {
    @Override
    DataType resultType() {
      StructField[] fields = SparkSchemas.of(FindingRow.FINDINGS).fields();
      return DataTypes.createArrayType(
          new StructType(Arrays.copyOfRange(fields, 1, fields.length)), false);
    }

    @Override
    Object apply(ModelSource source, String unused) throws IOException {
      List<Column<FindingRow>> columns = FindingRow.FINDINGS.columns();
      List<Column<FindingRow>> allButPath = columns.subList(1, columns.size());
      return new GenericArrayData(
          rows(source, FindingRow.FINDINGS).stream()
              .map(row -> SparkSchemas.toSpark(row, allButPath))
              .toArray());
    }
  },

  CLUSTER_SUMMARY {
    @Override
    Object apply(ModelSource source, String unused) throws IOException {
      Map<Integer, List<ClusterOpRow>> byGraph = new TreeMap<>();
      for (ClusterOpRow row : rows(source, ClusterAnalysis.CLUSTER_OPS)) {
        byGraph.computeIfAbsent(row.graph().graphIndex(), index -> new ArrayList<>()).add(row);
      }
      return UTF8String.fromString(
          byGraph.values().stream().map(ClusterSummary::of).collect(Collectors.joining("\n")));
    }
  },

  OPTIMIZE {
    @Override
    DataType resultType() {
      return DataTypes.BinaryType;
    }

    @Override
    Object apply(ModelSource source, String passes) throws IOException {
      return rewrite(source, passes).encode(OutputForm.OWN).toArray();
    }
  },

  TO_PBTXT {
    @Override
    Object apply(ModelSource source, String unused) throws IOException {
      ModelFile file = rewrite(source, "none");
      return UTF8String.fromBytes(file.encode(OutputForm.TEXT).toArray());
    }
  };

  // A mill is not thread-safe and is too costly to make for each row, so each thread keeps its own.
  private static final ThreadLocal<Map<Table<?>, Mill>> MILL_BY_TABLE =
      ThreadLocal.withInitial(HashMap::new);
  private static final ThreadLocal<Map<String, Mill>> MILL_BY_PASSES =
      ThreadLocal.withInitial(HashMap::new);

  abstract @Nullable Object apply(ModelSource source, String passes) throws IOException;

  DataType resultType() {
    return DataTypes.StringType;
  }

  boolean takesPasses() {
    return this == OPTIMIZE;
  }

  private static Map<String, Long> opCounts(ModelSource source) throws IOException {
    return OpCounts.totalsByOp(rows(source, OpCounts.OP_COUNTS));
  }

  private static <R extends Record> List<R> rows(ModelSource source, Table<R> table)
      throws IOException {
    Mill mill =
        MILL_BY_TABLE.get().computeIfAbsent(table, unused -> new Mill(MillPlan.analysing(table)));
    RowBuffer rows = new RowBuffer();
    process(source, mill, rows);
    return rows.rows(table);
  }

  private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();

  private static ModelFile rewrite(ModelSource source, String passes) throws IOException {
    Mill mill =
        MILL_BY_PASSES
            .get()
            .computeIfAbsent(
                passes,
                unused ->
                    new Mill(
                        new MillPlan(
                            List.of(PassNoteRow.PASS_NOTES),
                            Pipeline.parse(passes),
                            Options.DEFAULTS,
                            List.of(),
                            false)));
    RowBuffer rows = new RowBuffer();
    ModelFile file = process(source, mill, rows).rewritten();
    for (PassNoteRow note : rows.rows(PassNoteRow.PASS_NOTES)) {
      // The result is valid, so the query goes on. A million rows would say the same thing.
      if (note.isWarning() && WARNED.add(note.value())) {
        System.err.println(
            "Warning: graphmill.optimize sees only a file's bytes, and " + note.value() + ".");
      }
    }
    if (file == null) {
      throw new GraphException(
          ErrorCode.NOT_REWRITABLE,
          "This is an event file, a TF.js model or MLIR text that is only scanned");
    }
    return file;
  }

  /** What would be an errors row in the batch job is thrown here. */
  private static Outcome process(ModelSource source, Mill mill, RowSink sink) throws IOException {
    Outcome outcome = mill.processGraphs(source, Endpoints.NONE, sink);
    for (GraphException fault : outcome.faults()) {
      if (fault.code() != ErrorCode.NO_FIXED_POINT) { // That one still leaves a valid result.
        throw fault;
      }
    }
    return outcome;
  }
}
