package dev.graphmill.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.OutputForm;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.Shared;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The core on the public corpus, against what TensorFlow's own protos count there. */
class CorpusTest {
  private static long sum(Collected rows, String column) {
    return rows.column("graphs", column).stream().mapToLong(value -> (Long) value).sum();
  }

  @Test
  void countsAgreeWithTensorFlow() throws IOException {
    List<String> opRows = new ArrayList<>();
    for (Map<String, String> expected : Shared.table("expected/graphs.tsv")) {
      String path = expected.get("path");
      Collected rows =
          Collected.from(
              Collected.analysing("graphs", "op_counts", "signatures"),
              ModelSource.of(Shared.path("corpus/" + path)));
      assertThat(rows.rows("errors")).isEmpty();
      assertThat(rows.rows("graphs")).as(path).hasSize(Integer.parseInt(expected.get("graphs")));
      for (String column : List.of("format", "encoding")) {
        assertThat(rows.column("graphs", column)).as(path).containsOnly(expected.get(column));
      }
      for (String column : Shared.COUNTS) {
        assertThat(sum(rows, column))
            .as(path + " " + column)
            .isEqualTo(Long.parseLong(expected.get(column)));
      }
      for (Map<String, Object> row : rows.rows("op_counts")) {
        opRows.add(
            "%s\t%s\t%s\t%s\t%s"
                .formatted(
                    path,
                    row.get("graph_index"),
                    row.get("op"),
                    row.get("nodes"),
                    row.get("function_nodes")));
      }
    }
    List<String> expectedOps = Files.readAllLines(Shared.path("expected/op_counts.tsv"));
    assertThat(opRows.stream().sorted().toList())
        .isEqualTo(expectedOps.stream().skip(1).sorted().toList());
  }

  @Test
  void noOtherFileYieldsAGraph() throws IOException {
    Set<String> graphs = new HashSet<>();
    Shared.table("expected/graphs.tsv").forEach(row -> graphs.add(row.get("path")));
    Path corpus = Shared.path("corpus");
    Map<Object, Integer> errors = new TreeMap<>();
    try (Stream<Path> files = Files.walk(corpus)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        if (!graphs.contains(corpus.relativize(file).toString())) {
          Collected rows = Collected.from(Collected.analysing("graphs"), ModelSource.of(file));
          assertThat(rows.rows("graphs")).isEmpty();
          rows.column("errors", "code").forEach(code -> errors.merge(code, 1, Integer::sum));
        }
      }
    }
    assertThat(errors)
        .containsOnlyKeys("CHUNKED_SAVED_MODEL", "NOT_A_GRAPH", "ONNX_MODEL", "TEXT_SYNTAX");
  }

  @ParameterizedTest
  @ValueSource(strings = {"default", "inference", "freeze-variables,inference", "serve"})
  void everyValidGraphIsRewrittenOnceAndForAll(String passes) throws IOException {
    Mill mill = new Mill(MillPlan.rewriting(passes));
    List<String> faults = new ArrayList<>();
    for (Map<String, String> expected : Shared.table("expected/graphs.tsv")) {
      String path = expected.get("path");
      Collected first = new Collected();
      ModelFile result =
          mill.process(ModelSource.of(Shared.path("corpus/" + path)), Endpoints.NONE, first)
              .rewritten();
      boolean refused =
          expected.get("import_ok").equals("no")
              && first.column("rewrites", "status").contains("invalid");
      if (!refused) {
        first.column("errors", "message").forEach(message -> faults.add(path + ": " + message));
      }
      if (result != null && result.isEdited()) {
        Collected second = new Collected();
        mill.process(
            ModelSource.of(path, result.encode(OutputForm.BINARY).toArray()),
            Endpoints.NONE,
            second);
        if (!Set.copyOf(second.column("rewrites", "status")).equals(Set.of("unchanged"))) {
          faults.add(
              path
                  + " changed again: "
                  + second.rows("errors")
                  + second.rows("pass_stats").stream()
                      .filter(row -> !row.get("changes").equals(0L))
                      .map(row -> row.get("pass"))
                      .toList());
        }
      }
    }
    assertThat(faults).isEmpty();
  }
}
