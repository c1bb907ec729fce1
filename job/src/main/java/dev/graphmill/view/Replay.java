package dev.graphmill.view;

import static java.util.Objects.requireNonNull;

import dev.graphmill.engine.Mill;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.engine.Outcome;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Graph;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.OutputForm;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.driver.Stage;
import dev.graphmill.schemas.RowBuffer;
import dev.graphmill.tables.rewrites.DeclinedRow;
import dev.graphmill.wire.Span;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A rewrite as {@code graphmill rewrite} makes it, with the history of each graph. */
final class Replay {
  /** By graph, since the pass manager may start over on a fresh reading. */
  private final Map<Graph, PassHistory> histories = new IdentityHashMap<>();

  private final ModelSource source;
  private final Outcome outcome;
  private final RowBuffer rows = new RowBuffer();

  Replay(ModelSource source, MillPlan plan, Endpoints endpoints) throws IOException {
    this.source = source;
    List<Stage> watched =
        requireNonNull(plan.pipeline()).stages().stream()
            .map(
                stage ->
                    new Stage(
                        stage.passes().stream().<Pass>map(Watched::new).toList(), stage.repeats()))
            .toList();
    MillPlan explaining =
        new MillPlan(
            List.of(DeclinedRow.DECLINED), plan.pipeline(), plan.options(), plan.keep(), false);
    outcome =
        new Mill(explaining.withoutErrorBound(), watched).processGraphs(source, endpoints, rows);
  }

  Outcome outcome() {
    return outcome;
  }

  /** The rewritten file, as if it stood in the original's place; null if none can be written. */
  @Nullable ModelSource result() {
    ModelFile file = outcome.rewritten();
    return file == null ? null : new Rewritten(source, file.encode(OutputForm.OWN));
  }

  List<DeclinedRow> declined(int graphIndex) {
    return rows.rows(DeclinedRow.DECLINED).stream()
        .filter(row -> row.graph().graphIndex() == graphIndex)
        .toList();
  }

  /** Null if the graph was kept as it was. */
  @Nullable PassHistory history(int graphIndex) {
    ModelFile file = outcome.rewritten();
    return file == null ? null : histories.get(file.graphs().get(graphIndex).graph());
  }

  private final class Watched implements Pass {
    private final Pass pass;

    Watched(Pass pass) {
      this.pass = pass;
    }

    @Override
    public boolean mayCompleteFusions() {
      return pass.mayCompleteFusions();
    }

    @Override
    public PassInfo info() {
      return pass.info();
    }

    @Override
    public void run(Graph graph, GraphRewriter rewriter) {
      PassHistory history = histories.computeIfAbsent(graph, PassHistory::new);
      long edits = graph.editCount();
      rewriter.watchCopies((from, to) -> history.copied(from, to, pass.info().name()));
      pass.run(graph, rewriter);
      if (graph.editCount() != edits) {
        history.record(pass.info().name());
      }
    }
  }

  private record Rewritten(ModelSource original, Span content) implements ModelSource {
    @Override
    public String path() {
      return original.path();
    }

    @Override
    public long size() {
      return content.length();
    }

    @Override
    public long modifiedMillis() {
      return original.modifiedMillis();
    }

    @Override
    public InputStream open() {
      return new ByteArrayInputStream(content.data(), content.start(), content.length());
    }

    @Override
    public ModelFolder folder() {
      return original.folder();
    }
  }
}
