package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;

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
import org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A standalone master and two workers of a stock Spark, on loopback. */
class ClusterTest {
  private static final List<String> SMALL =
      List.of(
          "--conf",
          "spark.executor.memory=1g",
          "--conf",
          "spark.ui.enabled=false",
          "--conf",
          "spark.driver.host=127.0.0.1");

  @TempDir static Path scratch;
  private static final List<Program> DAEMONS = new ArrayList<>();
  private static Map<String, String> environment;
  private static String master;

  @BeforeAll
  static void startCluster() throws Exception {
    Site.jar();
    environment =
        Map.of(
            "SPARK_HOME",
            StockSpark.V4_1.home().toString(),
            "SPARK_SCALA_VERSION",
            "2.13",
            "SPARK_LOCAL_DIRS",
            scratch.toString(),
            "SPARK_MASTER_OPTS",
            "-Dspark.master.rest.enabled=false");
    int port = Site.freePort();
    master = "spark://127.0.0.1:" + port;
    daemon("master.Master", List.of("--port", port));
    for (int worker = 0; worker < 2; worker++) {
      daemon(
          "worker.Worker",
          List.of(
              "--cores",
              1,
              "--memory",
              "2g",
              "--work-dir",
              scratch.resolve("worker" + worker),
              master));
    }
    DAEMONS.get(1).awaitLog("Successfully registered");
    DAEMONS.get(2).awaitLog("Successfully registered");
  }

  private static void daemon(String type, List<Object> options) throws Exception {
    DAEMONS.add(
        new Program(
            scratch,
            environment,
            StockSpark.V4_1.home().resolve("bin/spark-class"),
            "org.apache.spark.deploy." + type,
            "--host",
            "127.0.0.1",
            "--webui-port",
            0,
            options));
    if (DAEMONS.size() == 1) {
      DAEMONS.get(0).awaitLog("I have been elected leader");
    }
  }

  @AfterAll
  static void stopCluster() throws IOException {
    for (Program daemon : DAEMONS) {
      daemon.close();
    }
  }

  /** One test, to fix the order: the last step kills a worker that the others need. */
  @Test
  void everyWayOfSubmittingGivesTheLocalTables() throws Exception {
    clusterMode();
    launcher();
    clientModeLosingAWorker();
  }

  private void clusterMode() throws Exception {
    Path out = scratch.resolve("cluster-mode");
    List<String> mode =
        List.of(
            "--deploy-mode", "cluster", "--conf", "spark.standalone.submit.waitAppCompletion=true");
    try (Program submit = submit(mode, Site.EXAMPLES, out)) {
      submit.finish();
    }
    assertThat(Runs.warehouse(out).run(null).count("graphs")).isEqualTo(4);
  }

  private void launcher() throws Exception {
    Path out = scratch.resolve("launcher");
    Program.output(
        scratch,
        environment,
        Site.launcher(),
        "optimize",
        Site.EXAMPLES,
        "--out",
        out,
        "--master",
        master,
        SMALL);
    assertThat(Runs.warehouse(out).run(null).totals().kernels())
        .singleElement()
        .asString()
        .startsWith("vector");
    Runs.graphmill("export", out, "--to", scratch.resolve("exported"));
    Runs.graphmill(
        "rewrite", Site.EXAMPLES.resolve("while_loop.pb"), "-o", scratch.resolve("alone.pb"));
    assertThat(scratch.resolve("exported/while_loop.pb"))
        .hasSameBinaryContentAs(scratch.resolve("alone.pb"));
  }

  private void clientModeLosingAWorker() throws Exception {
    List<String> expected = CorpusRun.snapshot();
    Path out = scratch.resolve("client-mode");
    try (Program submit =
        submit(
            List.of(
                "--conf",
                "spark.scheduler.minRegisteredResourcesRatio=1",
                "--conf",
                "spark.cores.max=2"),
            CorpusRun.corpus(),
            out)) {
      submit.awaitLog("Finished task");
      DAEMONS.get(2).kill();
      submit.finish();
      assertThat(submit.log()).contains("Lost executor");
    }
    Runs.assertSameTables(Runs.snapshot(Runs.warehouse(out), CorpusRun.corpus()), expected);
  }

  private Program submit(List<String> options, Path inputs, Path out) throws IOException {
    return new Program(
        scratch,
        environment,
        StockSpark.V4_1.home().resolve("bin/spark-submit"),
        "--master",
        master,
        SMALL,
        options,
        "--class",
        "dev.graphmill.cli.Main",
        Site.jar(),
        "optimize",
        inputs,
        "--out",
        out);
  }

  /** The workers have neither the folder of Hadoop's files nor the variables. */
  @Test
  @Tag(Site.CLUSTERS)
  void executorsGetTheDriversHdfsSiteAndAwsVariables() throws Exception {
    Path conf = Files.createDirectory(scratch.resolve("conf"));
    int port = Site.freePort();
    try (MiniDFSCluster hdfs =
            new MiniDFSCluster.Builder(new Configuration(), scratch.resolve("hdfs").toFile())
                .build();
        SeaweedServer s3 = new SeaweedServer(scratch, port, "made-up", "also-made-up");
        Stream<Path> jars = Files.list(Site.tool("s3"))) {
      s3.upload(Site.EXAMPLES, "models/examples");
      Configuration site = new Configuration(false);
      site.set("dfs.nameservices", "localhost");
      site.set("dfs.ha.namenodes.localhost", "only");
      site.set("dfs.namenode.rpc-address.localhost.only", "127.0.0.1:" + hdfs.getNameNodePort());
      site.set(
          "dfs.client.failover.proxy.provider.localhost",
          ConfiguredFailoverProxyProvider.class.getName());
      try (OutputStream out = Files.newOutputStream(conf.resolve("hdfs-site.xml"))) {
        site.writeXml(out);
      }
      Map<String, String> variables =
          Map.of(
              "HADOOP_CONF_DIR", conf.toString(),
              "AWS_ACCESS_KEY_ID", "made-up",
              "AWS_SECRET_ACCESS_KEY", "also-made-up",
              "AWS_REGION", "us-east-1",
              "GRAPHMILL_LOG", "info");
      List<String> options =
          Stream.of(
                  "endpoint=http://127.0.0.1:" + port,
                  "path.style.access=true",
                  "aws.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider")
              .map(setting -> "--conf=spark.hadoop.fs.s3a." + setting)
              .toList();
      try (Program job =
          new Program(
              scratch,
              variables,
              Site.launcher(),
              List.of(
                  "scan",
                  "s3a://models/examples",
                  "--out",
                  "hdfs://localhost/warehouse",
                  "--strict"),
              List.of("--master", master, "--conf", "spark.cores.max=1"),
              List.of("--jars", jars.map(Path::toString).collect(Collectors.joining(","))),
              SMALL,
              options)) {
        assertThat(job.finish()).contains("4 in 4 files");
        assertThat(job.log()).contains("Finished task").doesNotContain("also-made-up");
      }
    }
  }
}
