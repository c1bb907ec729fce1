package dev.graphmill.report;

import dev.graphmill.page.Page;
import dev.graphmill.query.PlainRows;
import dev.graphmill.query.Resources;
import dev.graphmill.query.Views;
import dev.graphmill.warehouse.RunManifest;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.StructType;

/**
 * One offline HTML page about a run. Its totals cover the whole run. Its lists are cut to a size
 * that a browser opens at once, and each says how many rows it lacks.
 */
public final class Report {
  /**
   * How much a page holds.
   *
   * @param detailBytes for each kind of detail, over all models
   */
  public record Limits(int models, int errors, long detailBytes) {
    public static final Limits DEFAULT = new Limits(50_000, 100_000, 8_000_000);
  }

  /**
   * A query in {@code details/}, which gives rows for each model.
   *
   * @param table what the run must have for it
   * @param rows the most for one model
   */
  private record Detail(String name, String table, int rows) {}

  /**
   * A detail as the page gets it.
   *
   * @param listingOfModel by the model's position; -1 if it has no rows
   */
  private record PackedDetail(PackedRows.Data rows, int[] listingOfModel) {}

  private record ModelKey(String path, int graphIndex) {
    static ModelKey of(Row row) {
      return new ModelKey(row.getAs("path"), row.<Integer>getAs("graph_index"));
    }
  }

  private static final int ALL = 1_000_000;

  private static final List<Detail> DETAILS =
      List.of(
          new Detail("ops", "op_counts", ALL),
          new Detail("signatures", "signatures", ALL),
          new Detail("rules", "findings", ALL),
          new Detail("findings", "findings", 1000),
          new Detail("waived", "waived_findings", 100),
          new Detail("passes", "pass_stats", ALL),
          new Detail("declined", "declined", 100),
          new Detail("notes", "pass_notes", 50),
          new Detail("benefits", "benefits", ALL),
          new Detail("weights", "weights", ALL),
          new Detail("tensors", "tensors", 10),
          new Detail("layerTypes", "layers", ALL),
          new Detail("layers", "layers", 500));

  /** The queries in {@code totals/}, each with the table that it needs. */
  private static final Map<String, String> TOTALS =
      new TreeMap<>(
          Map.of(
              "ops", "op_counts",
              "opsAfter", "op_counts_after",
              "passes", "pass_stats",
              "rules", "findings",
              "coverage", "cluster_ops"));

  private final Views views;
  private final RunManifest run;
  private final Limits limits;

  /** What the queries, which are templates, may ask: the limits, and {@code has.TABLE}. */
  private final Map<String, Object> facts = new HashMap<>();

  public Report(Views views, RunManifest run, Limits limits) {
    this.views = views;
    this.run = run;
    this.limits = limits;
    Map<String, Boolean> has = new HashMap<>();
    run.contents().tables().forEach(table -> has.put(table, true));
    facts.put("has", has);
    facts.put("mostModels", limits.models);
    facts.put("mostErrors", limits.errors);
  }

  public String html() throws IOException {
    Map<String, Object> totals = new LinkedHashMap<>();
    for (Map.Entry<String, String> total : TOTALS.entrySet()) {
      if (run.contents().tables().contains(total.getValue())) {
        List<Row> rows = query("totals/" + total.getKey()).collectAsList();
        totals.put(total.getKey(), rows.stream().map(PlainRows::byName).toList());
      }
    }
    Dataset<Row> modelQuery = query("models");
    List<Row> models = modelQuery.collectAsList();
    Map<ModelKey, Integer> positions = new HashMap<>();
    models.forEach(model -> positions.putIfAbsent(ModelKey.of(model), positions.size()));
    Map<String, PackedDetail> details = new LinkedHashMap<>();
    for (Detail detail : DETAILS) {
      if (run.contents().tables().contains(detail.table)) {
        details.put(detail.name, pack(detail, positions));
      }
    }
    Dataset<Row> errorQuery = query("errors");

    Map<String, Object> data = new LinkedHashMap<>();
    data.put("runId", run.runId());
    data.put("tables", run.contents().tables());
    data.put("counts", run.totals().counts());
    data.put("skipped", run.totals().skipped());
    data.put("totals", totals);
    data.put("models", pack(modelQuery.schema(), models));
    data.put("errors", pack(errorQuery.schema(), errorQuery.collectAsList()));
    data.put("details", details);
    return Page.render("report", List.of(), Map.of("run", run), data);
  }

  /** Each row has the number of all rows, before the query's limit, as {@code total}. */
  private static PackedRows.Data pack(StructType schema, List<Row> rows) {
    PackedRows packed = new PackedRows(schema);
    packed.add(rows.isEmpty() ? 0 : rows.get(0).<Long>getAs("total"), rows);
    return packed.data();
  }

  private PackedDetail pack(Detail detail, Map<ModelKey, Integer> positions) throws IOException {
    Map<String, Object> parts =
        Map.of("query", text("details/" + detail.name, facts), "rows", detail.rows);
    Dataset<Row> byModel = views.sql(text("by-model", parts), Map.of());
    ArrayType rowsType = (ArrayType) byModel.schema().apply("listed").dataType();
    PackedRows packed = new PackedRows((StructType) rowsType.elementType());
    int[] listings = new int[positions.size()];
    Arrays.fill(listings, -1);
    for (Iterator<Row> rows = byModel.toLocalIterator(); rows.hasNext(); ) {
      Row model = rows.next();
      Integer position = positions.get(ModelKey.of(model));
      if (position != null) {
        // The search and the filters need every model's ops and rules, so those are never cut.
        boolean fits = detail.rows == ALL || packed.bytes() < limits.detailBytes;
        List<Row> listed = fits ? model.getList(model.fieldIndex("listed")) : List.of();
        listings[position] = packed.add(model.<Long>getAs("total"), listed);
      }
    }
    return new PackedDetail(packed.data(), listings);
  }

  private Dataset<Row> query(String name) throws IOException {
    return views.sql(text(name, facts), Map.of());
  }

  private static String text(String query, Map<String, Object> values) {
    return Page.fill(Resources.text(Report.class, query + ".sql"), values);
  }
}
