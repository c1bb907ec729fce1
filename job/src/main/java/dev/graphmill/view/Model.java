package dev.graphmill.view;

import dev.graphmill.audit.FindingRow;
import dev.graphmill.engine.Mill;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.FileFormat;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.io.reader.ModelReader;
import dev.graphmill.io.reader.Reading;
import dev.graphmill.options.Options;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.RowBuffer;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.tables.Subject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A file to draw, read and audited.
 *
 * @param layered a Keras or TFLite model, which has no graphs
 * @param faults what went wrong in the audit, as {@code [CODE] message}
 */
record Model(
    ModelSource source,
    List<Subject> graphs,
    @Nullable LayeredModel layered,
    Endpoints endpoints,
    List<FindingRow> findings,
    List<String> faults) {
  /** A page takes some 200 bytes for each node, and a browser has to hold them all. */
  private static final long MOST_NODES = 500_000;

  /**
   * Throws a {@link GraphException} that names the file, if it holds no graph or too large ones.
   */
  static Model read(ModelSource source, Endpoints endpoints, Options options) throws IOException {
    try {
      Reading reading = new ModelReader().forEveryFormat().readModel(source);
      ModelFile file = reading.file();
      Reading.Layered layered = reading.layered();
      List<Subject> graphs =
          file == null
              ? List.of()
              : file.graphs().stream()
                  .map(graph -> new Subject(source, file, graph, endpoints, options))
                  .toList();
      requireDrawable(
          graphs.stream().mapToLong(one -> one.graph().nodeCount()).sum()
              + (layered == null ? 0 : layered.model().layers.size()));
      RowBuffer rows = new RowBuffer();
      MillPlan audit = new MillPlan(List.of(FindingRow.FINDINGS), null, options, List.of(), false);
      List<GraphException> faults = new Mill(audit).processGraphs(source, endpoints, rows).faults();
      return new Model(
          source,
          graphs,
          layered == null ? null : layered.model(),
          endpoints,
          rows.rows(FindingRow.FINDINGS),
          faults.stream().map(Model::describe).toList());
    } catch (GraphException e) {
      throw new GraphException(e.code(), source.path() + ": " + e.detail(), e);
    }
  }

  /** Throws a {@link UsageException} for a model that cannot be rewritten or compared. */
  Model requireGraphs() {
    if (layered != null) {
      throw new UsageException(
          source.path()
              + " is a Keras or TFLite model, which can only be drawn by itself, without --passes or a second model.");
    }
    return this;
  }

  List<Drawable> drawables() {
    return layered != null
        ? List.of(new LayerGraph(layered))
        : graphs.stream().<Drawable>map(graph -> new GraphFacts(graph, endpoints)).toList();
  }

  static String describe(GraphException fault) {
    return "[" + fault.code() + "] " + fault.getMessage();
  }

  /** The files beside a TF.js model that hold its constants. */
  List<Path> shards() {
    FileFormat.Shards shards = graphs.isEmpty() ? null : graphs.get(0).file().shards();
    return shards == null
        ? List.of()
        : shards.paths().stream().map(Path.of(source.path())::resolveSibling).toList();
  }

  List<FindingRow> findingsOf(int graphIndex) {
    return findings.stream().filter(row -> row.graph().graphIndex() == graphIndex).toList();
  }

  private static void requireDrawable(long nodes) {
    if (nodes > MOST_NODES) {
      throw new GraphException(
          ErrorCode.LIMIT_EXCEEDED,
          String.format(Locale.ROOT, "It has %,d nodes, and a view holds %,d", nodes, MOST_NODES));
    }
  }
}
