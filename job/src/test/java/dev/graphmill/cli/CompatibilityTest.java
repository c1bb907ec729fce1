package dev.graphmill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A warehouse that a release wrote opens, whole, in every later one. */
class CompatibilityTest extends CommandTest {
  private static final Path FIXTURES = ROOT.resolve("job/src/test/fixtures");

  private void copyFixture(String name) throws IOException {
    Path fixture = FIXTURES.resolve(name);
    for (String file : tree(fixture)) {
      Files.createDirectories(warehouse.resolve(file).getParent());
      Files.copy(fixture.resolve(file), warehouse.resolve(file));
    }
  }

  @Test
  void versionOneWarehouseStillOpens() throws IOException {
    copyFixture("warehouse-v1");
    assertThat(sql("SELECT format, nodes, nodes_after FROM graphs JOIN rewrites USING (path)"))
        .containsExactly("graphdef-text,3,2");
    assertThat(
            sql("SELECT count(*) FROM rewrites WHERE verify_inputs IS NULL AND max_error IS NULL"))
        .containsExactly("1");
    ok("export", warehouse, "--to", scratch.resolve("out"));
    assertThat(scratch.resolve("out/relu.pbtxt"))
        .content()
        .contains("Relu")
        .doesNotContain("Identity");

    put("a.pbtxt", GRAPH);
    job("optimize", "--incremental");
    assertThat(sql("SELECT count(*) FROM all_graphs")).containsExactly("2");
  }

  @Test
  void everyTableOfTheFirstReleaseReadsAsItDidThen() throws IOException {
    copyFixture("warehouse-57329fa");
    String digest = Files.readString(warehouse.resolve("digest.sql"));
    assertThat(ok("sql", warehouse, "--format", "csv", "--", digest).out())
        .isEqualTo(Files.readString(warehouse.resolve("digest.csv")));

    // The newest run is incremental, so the bytes to export are in the run before it.
    ok(
        "export",
        warehouse,
        "--to",
        scratch.resolve("out"),
        "--where",
        "path NOT LIKE '%regressor%'");
    assertThat(tree(scratch.resolve("out")))
        .containsExactly("batch_norm.pbtxt", "input_pipeline.pbtxt", "while_loop.pb");
    ok("report", warehouse, "--to", scratch.resolve("report.html"));
    assertThat(scratch.resolve("report.html")).content().contains("while_loop.pb");
  }

  @Test
  void newerFormatIsRefusedByName() throws IOException {
    copyFixture("warehouse-v1");
    Path manifest = Path.of(opened().resolve(newest().runId(), "run.json"));
    Files.writeString(manifest, "{\"format_version\": 3, \"tables\": {}}");
    fails(1, "warehouse format version 3", "sql", warehouse, "SELECT 1");
  }

  @Test
  void modelsOfAnOlderAuditHaveNoVerdict() throws IOException {
    copyFixture("warehouse-audit");
    assertThat(sql("SELECT format, gravest_rule FROM models WHERE serving_verdict IS NULL"))
        .containsExactly("graphdef-text,unknown-op");
    assertThat(sql("--named", "wont-serve")).isEmpty();
    ok("report", warehouse, "--to", scratch.resolve("report.html"));
  }
}
