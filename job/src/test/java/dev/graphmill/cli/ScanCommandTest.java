package dev.graphmill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScanCommandTest extends CommandTest {
  @Test
  void awkwardNamesReadLikeCleanOnesAndStayUnescaped() throws IOException {
    List<String> names =
        List.of(
            "a b.pb",
            "café.PB",
            "12:30/m.pb",
            "50%25.pb",
            "#1.pb",
            "[v2]/m.pb",
            "_hidden.pb",
            "{a,b}.pb");
    for (String name : names) {
      put(name, binary(GRAPH));
    }
    warehouse = scratch.resolve("ware house [1] 12:30 %41");
    job("optimize");
    assertThat(rows("graphs", "path")).containsExactlyInAnyOrderElementsOf(names);
    assertThat(sql("SELECT count(*), count(DISTINCT run_id) FROM all_graphs"))
        .containsExactly("8,1");
    ok("export", warehouse, "--to", scratch.resolve("out"));
    assertThat(tree(scratch.resolve("out"))).containsExactlyInAnyOrderElementsOf(names);

    ok("scan", models.resolve("[v2]"), "--out", warehouse);
    assertThat(rows("graphs", "path")).containsExactly("[v2]/m.pb");
  }

  @Test
  void badFilesBecomeErrorRowsAndTheRunGoesOn() throws IOException {
    put("good.pbtxt", GRAPH);
    put("empty.pb", "");
    put("cut.pb", Arrays.copyOf(binary(GRAPH), binary(GRAPH).length - 3));
    put("weights.h5", "\211HDF");
    Files.createSymbolicLink(models.resolve("loop"), models);
    Files.createSymbolicLink(models.resolve("self.pb"), models.resolve("self.pb"));
    Files.createSymbolicLink(models.resolve("gone.pb"), models.resolve("nowhere"));
    Files.createSymbolicLink(models.resolve("linked.pbtxt"), models.resolve("good.pbtxt"));

    assertThat(job("scan").out())
        .contains("2 in 2 files", ".h5 1", "LINK_LOOP 2", "--named errors");
    assertThat(rows("errors", "path", "code"))
        .containsExactly(
            "cut.pb TRUNCATED",
            "empty.pb EMPTY_FILE",
            "gone.pb UNREADABLE",
            "loop LINK_LOOP",
            "self.pb LINK_LOOP");
    assertThat(run("scan", models, "--out", warehouse, "--strict").status()).isEqualTo(1);
  }

  @Test
  void globsAndFiltersPickFilesAndOverlapsCountOnce() throws IOException {
    for (String name :
        List.of("a/one.pbtxt", "a/deep/two.pbtxt", "b/one.pbtxt", "b/test_x.pbtxt")) {
      put(name, GRAPH);
    }
    ok("scan", models + "/**/one.*", models.resolve("a"), "--out", warehouse);
    assertThat(rows("files", "relative_path"))
        .containsExactly("a/deep/two.pbtxt", "a/one.pbtxt", "b/one.pbtxt");
    job("scan", "--exclude", "test_*", "--exclude", "a/deep", "--include", "*.{pb,pbtxt}");
    assertThat(rows("graphs", "path")).containsExactly("a/one.pbtxt", "b/one.pbtxt");
  }

  @Test
  void listedPathThatIsMissingIsAnErrorRow() throws IOException {
    put("a.pbtxt", GRAPH);
    put("unlisted.pbtxt", GRAPH);
    Path list = put("list.txt", "\uFEFFa.pbtxt\r\n\r\n" + models.resolve("gone.pb") + "\r\n");
    ok("scan", "--paths-from", list, "--out", warehouse);
    assertThat(rows("graphs", "path")).containsExactly("a.pbtxt");
    assertThat(rows("errors", "path", "code")).containsExactly("gone.pb UNREADABLE");
  }

  @Test
  void nothingToReadFailsAndLeavesNoRun() throws IOException {
    fails(1, "does not exist", "scan", models.resolve("typo"), "--out", warehouse);
    fails(1, "matches no file", "scan", models + "/*.pb", "--out", warehouse);
    put("empty.pb", "");
    fails(1, "EMPTY_FILE 1", "scan", models, "--out", warehouse);
    assertThat(opened().runIds()).isEmpty();
  }

  @Test
  void wrongUsageExitsWithTwo() throws IOException {
    put("a.pbtxt", GRAPH);
    fails(2, "no table 'nope'", "scan", models, "--out", warehouse, "--with", "nope");
    fails(
        2, "no pass or preset 'nope'", "optimize", models, "--out", warehouse, "--passes", "nope");
    fails(2, "no connector", "scan", "s3://bucket/models", "--out", warehouse);
    fails(2, "--out", "scan", models);
  }

  @Test
  void warehouseAmongTheInputsIsNotScanned() throws IOException {
    put("a.pbtxt", GRAPH);
    warehouse = models.resolve("warehouse");
    job("scan");
    job("scan", "--conf", "spark.hadoop.fs.s3a.secret.key=made-up");
    assertThat(rows("files", "path")).containsExactly("a.pbtxt");
    assertThat(newest().request().arguments()).contains("spark.hadoop.fs.s3a.secret.key=***");
  }

  @Test
  void manifestProtectsNamesAndItsMistakesAreNamed() throws IOException {
    for (String name : List.of("kept.pbtxt", "guessed.pbtxt", "typo.pbtxt")) {
      put(name, GRAPH);
    }
    Path manifest = scratch.resolve("m");
    Files.writeString(
        manifest,
        "path,inputs,outputs\nkept.pbtxt,x,\"Identity_1,y\"\ntypo.pbtxt,x,z\ngone.pb,x,y\n");
    Result result = job("optimize", "--manifest", manifest);
    assertThat(rows("errors", "code"))
        .containsExactly("MANIFEST_UNMATCHED", "MANIFEST_UNMATCHED", "UNKNOWN_ENDPOINT");
    assertThat(rows("errors", "message"))
        .anyMatch(text -> text.contains("Line 4 of the manifest names gone.pb"));
    assertThat(result.out()).contains("gone.pb");

    Files.writeString(manifest, Files.readString(manifest).replace("gone.pb,x,y\n", ""));
    result = job("optimize", "--manifest", manifest);
    assertThat(rows("rewrites", "path", "protected_by", "nodes_after"))
        .containsExactly(
            "guessed.pbtxt guessed 2", "kept.pbtxt manifest 3", "typo.pbtxt manifest 3");
    assertThat(rows("errors", "code")).containsExactly("UNKNOWN_ENDPOINT");
    assertThat(result.err()).contains("1 graph were guessed");
  }

  @Test
  void graphPastTheMemoryOrTimeLimitIsAnErrorRow() throws IOException {
    put("small.pbtxt", GRAPH);
    put("large.pb", binary(GRAPH + "node { name: \"" + "n".repeat(6 << 20) + "\" op: \"NoOp\" }"));
    put("bulk.bin", new byte[6 << 20]);
    job("scan", "--memory-limit", 4);
    assertThat(rows("errors", "path", "code")).containsExactly("large.pb MEMORY_LIMIT");

    Files.delete(models.resolve("large.pb"));
    put("small.pbtxt", binary(GRAPH));
    job("optimize", "--time-limit", "0.000000001");
    assertThat(rows("errors", "path", "code")).contains("small.pbtxt TIME_LIMIT");
    job("optimize", "--incremental");
    assertThat(rows("errors", "path")).isEmpty();
  }
}
