package dev.graphmill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.storage.Audience;
import dev.graphmill.warehouse.RunWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;

class IncrementalTest extends CommandTest {
  private List<String> snapshot() throws IOException {
    List<String> all =
        new ArrayList<>(rows("graphs", "path", "sha256", "modified", "tensorflow_version"));
    all.addAll(rows("op_counts_after", "path", "op", "nodes"));
    all.addAll(rows("errors", "path", "graph_index", "code"));
    all.addAll(rows("files", "path", "skipped"));
    return all;
  }

  @Test
  void readsOnlyWhatChangedAndIsStillACompleteSnapshot() throws IOException {
    for (String name : List.of("same.pbtxt", "edited.pbtxt", "removed.pbtxt")) {
      put(name, GRAPH);
    }
    put("empty.pb", "");
    put("notes.txt", "no graph");
    putSavedModel("retrained");
    job("optimize", "--incremental");
    String first = newest().runId();

    put("edited.pbtxt", GRAPH.replace("Relu", "Sigmoid"));
    put("added.pbtxt", GRAPH);
    Files.delete(models.resolve("removed.pbtxt"));
    Files.setLastModifiedTime(
        models.resolve("retrained/variables/variables.index"), FileTime.fromMillis(0));
    job("optimize", "--incremental");
    assertThat(newest().totals().counts())
        .containsEntry("files_read", 3L)
        .containsEntry("files_reused", 3L);
    assertThat(newest().contents().refersTo()).containsExactly(first);
    assertThat(rows("optimized", "path")).doesNotContain("same.pbtxt");
    assertThat(sql("SELECT path FROM optimized ORDER BY path"))
        .containsExactly("added.pbtxt", "edited.pbtxt", "retrained/saved_model.pb", "same.pbtxt");
    assertThat(sql("--named", "changes"))
        .containsExactly(
            "added,,3,added.pbtxt,0", "changed,3,3,edited.pbtxt,0", "removed,3,,removed.pbtxt,0");
    List<String> incremental = snapshot();

    job("optimize");
    assertThat(incremental).isEqualTo(snapshot());
  }

  @Test
  void otherPassesOrEndpointsMeanReadingAgain() throws IOException {
    put("a.pbtxt", GRAPH);
    put("b.pbtxt", GRAPH);
    job("optimize");
    job("optimize", "--incremental", "--passes", "none");
    assertThat(newest().count("files_reused")).isZero();
    Path manifest =
        Files.writeString(scratch.resolve("m.csv"), "path,inputs,outputs\na.pbtxt,x,Identity_1");
    job("optimize", "--incremental", "--manifest", manifest);
    assertThat(newest().totals().counts())
        .containsEntry("files_read", 1L)
        .containsEntry("files_reused", 1L);
  }

  @Test
  void pruningSparesLiveRunsAndWhatKeptRunsReferTo() throws IOException {
    put("a.pbtxt", GRAPH);
    List<String> ids = new ArrayList<>();
    for (List<String> options :
        List.of(
            List.of("--passes=none"),
            List.of("--stats-only"),
            List.<String>of(),
            List.of("--incremental"),
            List.of("--incremental"))) {
      job("optimize", options.toArray());
      ids.add(newest().runId());
    }
    Path lease =
        Files.createDirectories(warehouse.resolve("runs/20200101T000000000Z-abcdef"))
            .resolve("_lease");
    Files.setLastModifiedTime(Files.writeString(lease, ""), FileTime.fromMillis(0));

    try (RunWriter live = new RunWriter(opened(), List.of(ids.get(0)), Audience.EVERYONE)) {
      assertThat(ok("runs", warehouse, "--prune", "--keep", 1, "--dry-run").out())
          .contains("to delete", "running");
      assertThat(opened().runIds()).hasSize(7);
      ok("runs", warehouse, "--prune", "--keep", 1);
      assertThat(opened().runIds())
          .containsExactly(ids.get(0), ids.get(2), ids.get(4), live.runId());
    }
    ok("export", warehouse, "--to", scratch.resolve("out"));
    assertThat(tree(scratch.resolve("out"))).containsExactly("a.pbtxt");
  }

  private void writeJar(Path jar, String content) throws IOException {
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
      zip.putNextEntry(new ZipEntry("rules.txt"));
      zip.write(content.getBytes(UTF_8));
    }
  }

  @Test
  void changedJarMeansReadingAgain() throws IOException {
    put("a.pbtxt", GRAPH);
    List<Long> read = new ArrayList<>();
    for (String content : List.of("old", "old", "new")) {
      Path jar = scratch.resolve("rules" + read.size() + ".jar");
      writeJar(jar, content);
      job("audit", "--incremental", "--jars", jar);
      read.add(newest().count("files_read"));
    }
    assertThat(read).containsExactly(1L, 0L, 1L);
  }

  @Test
  void everyFileThatAResultDependsOnCounts() throws IOException {
    Path model = EXAMPLES.resolve("regressor");
    putSavedModel("m");
    put("named/graph.pb", Files.readAllBytes(model.resolve("saved_model.pb")));
    put("named/" + INDEX, Files.readAllBytes(model.resolve(INDEX)));
    put("named/" + SHARD, Files.readAllBytes(model.resolve(SHARD)));
    put("train/model.meta", binary(GRAPH));
    Object[] options = {"--incremental", "--with", "weights", "--include", "*.{pb,meta}"};
    job("optimize", options);
    put("m/assets.extra/notes", "changes the size of the folder");
    Files.delete(models.resolve("named/" + INDEX));
    put("train/model.index", "new");
    job("optimize", options);
    assertThat(newest().totals().counts()).containsEntry("files_read", 3L);
  }
}
