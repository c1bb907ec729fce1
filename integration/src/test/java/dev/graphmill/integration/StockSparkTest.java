package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.warehouse.Warehouse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The functions and the data source in conda-forge's PySpark, given only the jar. */
class StockSparkTest {
  @Test
  void functionsAndSourceAgreeWithTheBatchTables(@TempDir Path scratch) throws Exception {
    Path models = Runs.fleet(scratch.resolve("models"), 1);
    Files.copy(Site.EXAMPLES.resolve("batch_norm.pbtxt"), models.resolve("batch_norm.pbtxt"));
    Files.copy(Site.EXAMPLES.resolve("regressor/saved_model.pb"), models.resolve("saved_model.pb"));
    Files.createFile(models.resolve("empty.pb"));
    Runs.graphmill("optimize", models, "--out", scratch, "--with", "all");
    Warehouse warehouse = Runs.warehouse(scratch);

    Map<String, String> environment =
        Map.of(
            "SPARK_HOME",
            Site.sparkHome().toString(),
            "PYSPARK_PYTHON",
            Site.tool("bin/python").toString());
    Path script = Site.ROOT.resolve("integration/src/test/python/agree_with_batch.py");
    assertThat(
            Program.output(
                scratch,
                environment,
                Site.sparkHome().resolve("bin/spark-submit"),
                "--jars",
                Site.jar(),
                script,
                models,
                warehouse.resolve(warehouse.run(null).runId())))
        .contains("agreed on 3 models");
  }
}
