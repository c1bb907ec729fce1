package dev.graphmill.udfs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkSessionTest {
  private static final Path EXAMPLES = Path.of(System.getProperty("graphmill.root"), "examples");
  private static final String GRAPH =
      "CAST('node { name: \"x\" op: \"NoOp\" } node { name: \"y\" op: \"NoOp\" }' AS BINARY)";

  private static SparkSession spark;

  @BeforeAll
  static void start() {
    spark =
        SparkSession.builder()
            .master("local")
            .config("spark.ui.enabled", false)
            .config("spark.sql.catalog.graphmill", GraphmillCatalog.class.getName())
            .getOrCreate();
  }

  @AfterAll
  static void stop() {
    spark.stop();
  }

  private static Object value(String expression) {
    return spark.sql("SELECT " + expression).first().get(0);
  }

  @Test
  void functionsReadAGraph() {
    assertThat(value("graphmill.op_histogram(" + GRAPH + ")['NoOp']")).isEqualTo(2L);
    assertThat(value("graphmill.NODE_COUNT(graphmill.optimize(" + GRAPH + ", 'none'))"))
        .isEqualTo(2L);
    assertThat(value("graphmill.to_pbtxt(" + GRAPH + ")")).asString().contains("  name: \"y\"\n");
    assertThat(value("graphmill.findings(" + GRAPH.replace("NoOp", "MyOp") + ")[0].rule"))
        .isEqualTo("unknown-op");
    assertThat(value("graphmill.structure_hash(" + GRAPH + ")"))
        .isEqualTo(value("graphmill.structure_hash(" + GRAPH.replace("x", "z") + ")"))
        .isNotEqualTo(value("graphmill.structure_hash(" + GRAPH.replace("NoOp", "MyOp") + ")"));
    assertThat(value("graphmill.cluster_summary(" + GRAPH + ")"))
        .asString()
        .contains("Unclustered nodes: 2");
  }

  @Test
  void nullGivesNullAndBadBytesAnErrorOrNullFromTheTwin() {
    for (ModelFunction function : ModelFunction.values()) {
      String call = function + (function.takesPasses() ? "(%s, 'default')" : "(%s)");
      assertThat(value("graphmill." + call.formatted("NULL"))).isNull();
      assertThat(value("graphmill.try_" + call.formatted("X''"))).isNull();
      assertThatThrownBy(() -> value("graphmill." + call.formatted("X''")))
          .hasMessageContaining("[EMPTY_FILE]");
    }
    assertThatThrownBy(() -> value("graphmill.try_optimize(" + GRAPH + ", 'typo')"))
        .hasMessageContaining("no pass or preset 'typo'");
  }

  @Test
  void sourceReadsOnlyTheSelectedColumns() {
    Dataset<Row> graphs =
        spark.read().format("graphdef").option("exclude", "*.pbtxt").load(EXAMPLES.toString());
    assertThat(graphs.count()).isEqualTo(2);
    assertThat(graphs.first().<String>getAs("sha256")).hasSize(64);
    Dataset<Row> formats = graphs.select("format");
    assertThat(formats.queryExecution().executedPlan().toString())
        .contains("graphdef graphs [format]");
    assertThat(formats.collectAsList())
        .extracting(row -> row.getString(0))
        .containsExactlyInAnyOrder("savedmodel", "graphdef-binary");
  }

  @Test
  void badFileIsAnErrorsRowOrFailsAStrictRead(@TempDir Path scratch) throws IOException {
    String[] paths = {
      Files.createFile(scratch.resolve("empty.pb")).toString(), EXAMPLES + "/while_loop.pb"
    };
    assertThat(spark.read().format("graphdef").load(paths).count()).isEqualTo(1);
    assertThat(
            spark
                .read()
                .format("graphdef")
                .option("table", "errors")
                .load(paths)
                .select("code")
                .first()
                .getString(0))
        .isEqualTo("EMPTY_FILE");
    assertThatThrownBy(
            () -> spark.read().format("graphdef").option("strict", true).load(paths).count())
        .hasMessageContaining("[EMPTY_FILE]");
  }
}
