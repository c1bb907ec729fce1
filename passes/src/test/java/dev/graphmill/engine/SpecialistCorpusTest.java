package dev.graphmill.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Verifier;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.reader.ModelReader;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.driver.PassManager;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.testing.Shared;
import dev.graphmill.verify.TensorFlowSession;
import dev.graphmill.wire.Span;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Each specialist pass alone, on every corpus graph. */
class SpecialistCorpusTest {
  private static final List<String> PASSES =
      List.of(
          "name-anonymous-iterators",
          "localize-var-handles",
          "inline-table-assets",
          "fuse-map-batch",
          "decompose-reduce-dataset",
          "prune-tpu-identity",
          "space-to-depth",
          "tpu-dynamic-layout",
          "propagate-tpu-devices",
          "quantize-weights",
          "quantize-weights-hybrid",
          "legalize-names",
          "xla");

  /** Low thresholds, so that the corpus's small models are rewritten too. */
  private static final Options EAGER =
      new Options(
          Map.of(
              "quantize-weights.min-elements", "2",
              "quantize-weights-hybrid.min-elements", "2",
              "decompose-reduce-dataset.unmarked", "true"));

  @Test
  void noPassThrowsRepeatsItselfOrBreaksImport() throws IOException {
    Set<String> fired = new TreeSet<>();
    List<String> faults = new ArrayList<>();
    for (Map<String, String> expected : Shared.table("expected/graphs.tsv")) {
      String path = expected.get("path");
      ModelSource source = ModelSource.of(Shared.path("corpus/" + path));
      for (ModelGraph stored : new ModelReader().readGraphs(source).graphs()) {
        for (String pass : isValid(stored.graph()) ? PASSES : List.<String>of()) {
          ModelGraph once = run(pass, stored.original(), source);
          if (!once.isEdited()) {
            continue;
          }
          fired.add(pass);
          Span bytes = Span.of(once.serialize().toArray());
          ModelGraph again =
              stored.meta() == null ? ModelGraph.ofGraphDef(bytes) : ModelGraph.ofMetaGraph(bytes);
          if (run(pass, again, source).isEdited()) {
            faults.add(pass + " changed " + path + " again");
          }
          String refusal = pass.equals("tpu-dynamic-layout") ? null : refusal(once.graph());
          if (refusal != null && refusal(stored.graph()) == null) {
            faults.add(pass + " broke " + path + ": " + refusal);
          }
        }
      }
    }
    assertThat(faults).isEmpty();
    assertThat(fired)
        .contains("localize-var-handles", "quantize-weights", "quantize-weights-hybrid", "xla");
  }

  private static ModelGraph run(String pass, ModelGraph model, ModelSource source) {
    Function<ModelGraph, GraphRewriter> rewriter =
        graph -> new GraphRewriter(graph, Endpoints.NONE, List.of(), source.folder(), EAGER);
    try {
      new PassManager(Presets.stagesOf(pass))
          .run(rewriter.apply(model), () -> rewriter.apply(model.original()));
      return model;
    } catch (GraphException e) {
      assertThat(pass + " " + e.code())
          .as("%s: %s", source.path(), e)
          .isEqualTo("xla INVALID_FRAMES");
      return model.original();
    }
  }

  private static boolean isValid(Graph graph) {
    try {
      Verifier.verify(graph);
      return true;
    } catch (GraphException invalid) {
      return false;
    }
  }

  private static String refusal(Graph graph) {
    try {
      new TensorFlowSession(graph.toProto()).close();
      return null;
    } catch (TensorFlowSession.Refused e) {
      return e.getMessage();
    }
  }
}
