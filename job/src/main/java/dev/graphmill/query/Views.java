package dev.graphmill.query;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.regexp_extract;
import static org.apache.spark.sql.functions.substring_index;

import dev.graphmill.engine.Tables;
import dev.graphmill.job.Cluster;
import dev.graphmill.job.PartChecks;
import dev.graphmill.schemas.FileRow;
import dev.graphmill.schemas.Table;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.udfs.GraphmillCatalog;
import dev.graphmill.udfs.SparkSchemas;
import dev.graphmill.warehouse.Part;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Spark SQL over a warehouse: one run's tables by name, every run's as {@code all_<table>}, and
 * {@code runs}. A view is made when a query first mentions it, since its parts are checked then.
 */
public final class Views {
  private static final String RUN_ID = "run_id";
  private static final StructType RUNS =
      new StructType()
          .add(RUN_ID, DataTypes.StringType)
          .add("command", DataTypes.StringType)
          .add("graphs", DataTypes.LongType)
          .add("errors", DataTypes.LongType)
          .add("current", DataTypes.BooleanType);

  private final Cluster cluster;
  private final Consumer<String> warn;
  private final Set<Part> checked = new HashSet<>();
  private @Nullable List<RunManifest> allRuns;
  private final SparkSession spark;
  private final Warehouse warehouse;
  private final RunManifest run;
  private final Set<String> made = new HashSet<>();

  public Views(Cluster cluster, Warehouse warehouse, RunManifest run, Consumer<String> warn) {
    this.cluster = cluster;
    this.warn = warn;
    this.warehouse = warehouse;
    this.run = run;
    spark =
        cluster.newSession(
            Map.of(
                "spark.sql.catalog.graphmill", GraphmillCatalog.class.getName(),
                "spark.sql.session.timeZone", "UTC",
                "spark.sql.datetime.java8API.enabled", "true",
                "spark.sql.ansi.enabled",
                    "true", // Spark 4's default, so that 3.5 gives the same rows.
                "spark.sql.shuffle.partitions",
                    String.valueOf(cluster.spark().defaultParallelism() * 2)));
  }

  /** Runs a query. The values of {@code :name} parameters are bound, never spliced in. */
  public Dataset<Row> sql(String query, Map<String, String> parameters) throws IOException {
    Set<String> words = new HashSet<>(List.of(query.toLowerCase(Locale.ROOT).split("\\W+")));
    boolean listsTables = words.contains("show");
    for (Table<?> table : Tables.all()) {
      String name = table.name();
      if ((listsTables || words.contains(name)) && run.has(table) && made.add(name)) {
        read(table, List.of(run)).drop(RUN_ID).createOrReplaceTempView(name);
      }
      if ((listsTables || words.contains("all_" + name)) && made.add("all_" + name)) {
        List<RunManifest> runs = allRuns().stream().filter(each -> each.has(table)).toList();
        read(table, runs).createOrReplaceTempView("all_" + name);
      }
    }
    if ((listsTables || words.contains("runs")) && made.add("runs")) {
      runs().createOrReplaceTempView("runs");
    }
    try {
      return spark.sql(query, new HashMap<String, Object>(parameters));
    } catch (Exception e) { // Scala throws checked exceptions without declaring them.
      if (e instanceof AnalysisException refusal) {
        throw new UsageException(explain(refusal));
      }
      throw e;
    }
  }

  @SuppressWarnings("deprecation") // Spark 3.5 has no getCondition.
  private String explain(AnalysisException refusal) {
    if (!"TABLE_OR_VIEW_NOT_FOUND".equals(refusal.getErrorClass())) {
      return refusal.getSimpleMessage().strip();
    }
    String name = refusal.getMessageParameters().getOrDefault("relationName", "").replace("`", "");
    String remedy = "Its tables are " + String.join(", ", run.contents().tables()) + ".";
    if (Tables.REWRITING.stream().anyMatch(table -> table.name().equals(name))) {
      remedy = "`graphmill optimize` writes it; --run picks another run.";
    } else if (Tables.OPTIONAL.stream().anyMatch(table -> table.name().equals(name))) {
      remedy = "Run the job with `--with " + name + "`; --run picks another run.";
    }
    return "Run " + run.runId() + " has no table '" + name + "'. " + remedy;
  }

  private List<RunManifest> allRuns() throws IOException {
    if (allRuns == null) {
      allRuns = warehouse.runs(warn);
    }
    return allRuns;
  }

  private Dataset<Row> runs() throws IOException {
    List<Row> rows = new ArrayList<>();
    for (RunManifest each : allRuns()) {
      boolean current = each.runId().equals(run.runId());
      rows.add(
          RowFactory.create(
              each.runId(),
              each.request().command(),
              each.count("graphs"),
              each.count("errors"),
              current));
    }
    return spark.createDataFrame(rows, RUNS);
  }

  private Dataset<Row> read(Table<?> table, List<RunManifest> runs) throws IOException {
    List<String> ids = runs.stream().map(RunManifest::runId).toList();
    if (!Tables.MODEL_BYTES.contains(table)
        || runs.stream().allMatch(each -> each.contents().refersTo().isEmpty())) {
      return stored(table, ids);
    }
    // An incremental run has the bytes of its unchanged files in earlier runs.
    List<String> holders =
        Stream.concat(
                ids.stream(), runs.stream().flatMap(each -> each.contents().refersTo().stream()))
            .distinct()
            .toList();
    return stored(FileRow.FILES, ids)
        .select(
            col("path"), substring_index(col("optimized_file"), "/", 1).as("holder"), col(RUN_ID))
        .join(
            stored(table, holders).withColumnRenamed(RUN_ID, "holder"),
            new String[] {"path", "holder"})
        .selectExpr(
            Stream.concat(table.columnNames().stream(), Stream.of(RUN_ID)).toArray(String[]::new));
  }

  /** With today's columns, so that one that an old run lacks reads as null. */
  private Dataset<Row> stored(Table<?> table, List<String> runIds) throws IOException {
    StructType schema = SparkSchemas.of(table).asNullable();
    if (runIds.isEmpty()) {
      return spark.createDataFrame(List.<Row>of(), schema.add(RUN_ID, DataTypes.StringType));
    }
    List<Part> parts = new ArrayList<>();
    for (String id : runIds) {
      parts.addAll(warehouse.parts(id, table));
    }
    PartChecks.require(cluster, parts.stream().filter(part -> !checked.contains(part)).toList());
    checked.addAll(parts);
    String[] files =
        parts.stream().map(Part::location).map(warehouse.storage()::uriOf).toArray(String[]::new);
    // Spark's default batch of 4,096 rows would hold as many models at once.
    if (Tables.MODEL_BYTES.contains(table)) {
      spark.conf().set("spark.sql.parquet.columnarReaderBatchSize", 4);
    }
    return spark
        .read()
        .schema(schema)
        .option("__globPaths__", false)
        .parquet(files)
        .withColumn(RUN_ID, regexp_extract(col("_metadata.file_path"), "/([^/]+)/[^/]+/[^/]+$", 1));
  }
}
