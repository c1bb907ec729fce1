package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.storage.Storage;
import dev.graphmill.storage.Store;
import dev.graphmill.testing.Shared;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Inputs, warehouse and export on HDFS and on S3, each served on loopback. */
class RemoteStorageTest {
  private static final String SOME = "path LIKE '%half_plus_two_cpu%'";

  @TempDir Path scratch;

  /** A part of the corpus, or with {@code -Dgraphmill.full} all of it, which takes minutes. */
  private static Path models() {
    return Shared.path(
        Boolean.getBoolean("graphmill.full") ? "corpus" : "corpus/tensorflow-serving");
  }

  private List<String> localTables() throws IOException {
    Runs.graphmill("optimize", models(), "--out", scratch.resolve("reference"));
    return Runs.snapshot(Runs.warehouse(scratch.resolve("reference")), models());
  }

  @Test
  void hdfs() throws Exception {
    List<String> expected = localTables();
    try (MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(new Configuration(), scratch.resolve("hdfs").toFile()).build()) {
      String root = "hdfs://127.0.0.1:" + cluster.getNameNodePort();
      Store store =
          new Storage(Map.of("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", "20"))
              .at(root);
      for (String file : Runs.tree(models())) {
        try (OutputStream out = store.create(root + "/corpus/" + file)) {
          Files.copy(models().resolve(file), out);
        }
      }
      Runs.graphmill("optimize", root + "/corpus", "--out", root + "/warehouse");
      Warehouse warehouse = new Warehouse(Runs.LOCAL, root + "/warehouse");
      Runs.assertSameTables(Runs.snapshot(warehouse, root + "/corpus"), expected);

      Runs.graphmill("export", root + "/warehouse", "--to", root + "/out", "--where", SOME);
      assertThat(Runs.graphmill("scan", root + "/out", "--out", scratch.resolve("again")))
          .contains("checkpoint");
    }
  }

  @Test
  void s3() throws Exception {
    List<String> expected = localTables();
    String jars;
    try (Stream<Path> files = Files.list(Site.tool("s3"))) {
      jars = files.map(Path::toString).collect(Collectors.joining(","));
    }
    int port = Site.freePort();
    List<String> options = new ArrayList<>(List.of("--jars", jars));
    Map.of(
            "endpoint", "http://127.0.0.1:" + port,
            "endpoint.region", "us-east-1",
            "path.style.access", "true",
            "access.key", "made-up",
            "secret.key", "also-made-up",
            "aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider")
        .forEach((key, value) -> options.add("--conf=spark.hadoop.fs.s3a." + key + "=" + value));

    try (SeaweedServer server = new SeaweedServer(scratch, port, "made-up", "also-made-up")) {
      server.upload(models(), "models/corpus");
      launch("optimize", "s3a://models/corpus", "--out", "s3a://models/warehouse", options);
      server.download("models/warehouse", scratch.resolve("copy"));
      Runs.assertSameTables(
          Runs.snapshot(Runs.warehouse(scratch.resolve("copy")), "s3a://models/corpus"), expected);

      assertThat(
              launch(
                  "optimize",
                  "s3a://models/corpus",
                  "--out",
                  "s3a://models/warehouse",
                  "--incremental",
                  options))
          .contains("unchanged files; read 0");
      launch(
          "export", "s3a://models/warehouse", "--to", "s3a://models/out", "--where", SOME, options);
      server.download("models/out", scratch.resolve("from-s3"));
    }
    Runs.graphmill(
        "export", scratch.resolve("reference"), "--to", scratch.resolve("local"), "--where", SOME);
    assertThat(Runs.tree(scratch.resolve("from-s3")))
        .isNotEmpty()
        .isEqualTo(Runs.tree(scratch.resolve("local")));
  }

  private String launch(Object... arguments) throws Exception {
    return Program.output(
        scratch,
        Map.of("AWS_EC2_METADATA_DISABLED", "true"),
        Site.launcher(),
        Program.words(arguments));
  }
}
