package dev.graphmill.cli;

import static java.util.Objects.requireNonNull;

import dev.graphmill.job.Cluster;
import dev.graphmill.query.NamedQuery;
import dev.graphmill.query.PlainRows;
import dev.graphmill.query.Views;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "sql",
    description = "Query a warehouse with Spark SQL, or run a named query.",
    footer = {
      "  graphmill sql warehouse 'SELECT op, sum(nodes) AS n FROM op_counts GROUP BY op ORDER BY n DESC'",
      "  graphmill sql warehouse --named who-uses --param op=Conv2D --format csv",
      "  graphmill sql warehouse --list"
    })
final class SqlCommand extends Subcommand {
  private static final int TABLE_ROWS = 1000;

  @Mixin RunOptions run;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "QUERY",
      description = "A query over the run's tables, or every run's as all_<table>.")
  @Nullable String query;

  @Option(
      names = "--named",
      paramLabel = "NAME",
      order = 1,
      description = "Run a ready-made query; --list shows them.")
  @Nullable String named;

  @Option(names = "--list", order = 2, description = "List the named queries.")
  boolean list;

  @Option(
      names = "--param",
      paramLabel = "NAME=VALUE",
      order = 3,
      description = "The value of :NAME in the query.")
  Map<String, String> parameters = new HashMap<>();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      order = 4,
      description = "table (the default; the first 1,000 rows), csv or json.")
  RowFormat format = RowFormat.TABLE;

  @Mixin SparkOptions spark;

  @Override
  public Integer call() throws IOException {
    if (list) {
      Iterator<List<@Nullable Object>> rows =
          NamedQuery.all().stream()
              .map(each -> Arrays.<@Nullable Object>asList(each.name(), each.question()))
              .iterator();
      format.print(List.of("name", "question"), rows, out());
      return 0;
    }
    if ((query == null) == (named == null)) {
      throw new UsageException("Give either a QUERY or --named NAME. --list shows the names.");
    }
    NamedQuery ready = named == null ? null : NamedQuery.named(named);
    String text = ready == null ? requireNonNull(query) : ready.sql();
    Map<String, String> bound = ready == null ? parameters : ready.bind(parameters);
    try (Cluster cluster = spark.cluster("sql")) {
      Warehouse warehouse = Warehouse.open(cluster.storage(), run.warehouse);
      print(new Views(cluster, warehouse, run.choose(warehouse), this::warn).sql(text, bound));
    }
    return 0;
  }

  private void print(Dataset<Row> result) {
    List<String> header = List.of(result.columns());
    if (format != RowFormat.TABLE) {
      format.print(header, PlainRows.plain(result.toLocalIterator()), out());
      return;
    }
    List<Row> rows = result.takeAsList(TABLE_ROWS + 1);
    format.print(header, PlainRows.plain(rows.stream().limit(TABLE_ROWS).iterator()), out());
    if (rows.size() > TABLE_ROWS) {
      warn("only the first 1,000 rows are shown. --format csv prints them all.");
    }
  }
}
