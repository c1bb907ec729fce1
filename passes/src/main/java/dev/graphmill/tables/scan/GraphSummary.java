package dev.graphmill.tables.scan;

import dev.graphmill.graph.GraphCounts;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.schemas.Doc;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.GraphId;
import dev.graphmill.schemas.Table;
import dev.graphmill.tables.Analysis;
import dev.graphmill.tables.Rows;
import dev.graphmill.tables.Subject;
import dev.graphmill.wire.WireException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code graphs} table. */
public final class GraphSummary implements Analysis {
  /** A row of {@code graphs}. */
  public record GraphRow(
      GraphId graph,
      @Doc(
              "`graphdef-binary`, `graphdef-text`, `metagraph`, `savedmodel`, `mlir`, `tfevents` or"
                  + " `tfjs`.")
          String format,
      @Doc("Hash of the file as stored, in hexadecimal.") String sha256,
      @Doc("Size of the file as stored.") long bytes,
      @Doc("The file's modification time.") Instant modified,
      @Doc("The meta graph's tags, joined by commas.") String tags,
      @Doc("The release that wrote the meta graph.") @Nullable String tensorflowVersion,
      @Doc("The GraphDef version of the writer; 0 when unset.") int producer,
      @Doc("Top-level nodes.") long nodes,
      @Doc("Functions in the library.") long functions,
      @Doc("Nodes in function bodies. A body counts once.") long functionNodes,
      @Doc("Data inputs of top-level nodes.") long dataEdges,
      @Doc("Control inputs of top-level nodes.") long controlEdges,
      @Doc("Stored size of the tensors in `Const` nodes, functions included.") long constBytes,
      @Doc("Data inputs of nodes in functions.") long functionDataEdges,
      @Doc("Control inputs of nodes in functions.") long functionControlEdges,
      @Doc("`binary`, `text`, `json` or `tfrecord`.") String encoding,
      @Doc("Whether the file is compressed.") boolean gzip,
      @Doc(
              "Changes when a value in a SavedModel's checkpoint does; null if it has none that can be read.")
          @Nullable String variablesHash) {}

  public static final Table<GraphRow> GRAPHS =
      new Table<>("graphs", "One row per graph. Always written.", GraphRow.class);

  @Override
  public List<Table<?>> tables() {
    return List.of(GRAPHS);
  }

  @Override
  public void run(Subject subject, Rows rows) {
    ModelFile file = subject.file();
    MetaGraph meta = subject.model().meta();
    GraphCounts counts = subject.graph().storedCounts();
    rows.add(
        GRAPHS,
        new GraphRow(
            rows.graph(),
            file.formatName(),
            rows.needs(GRAPHS.column("sha256")) ? file.sha256() : "",
            file.stored().length(),
            Instant.ofEpochMilli(subject.source().modifiedMillis()),
            meta == null ? "" : String.join(",", meta.tags()),
            meta == null ? null : meta.tensorFlowVersion(),
            subject.graph().producer(),
            counts.nodes(),
            counts.functions(),
            counts.functionNodes(),
            counts.dataEdges(),
            counts.controlEdges(),
            counts.constBytes(),
            counts.functionDataEdges(),
            counts.functionControlEdges(),
            file.encodingName(),
            file.isGzip(),
            rows.needs(GRAPHS.column("variables_hash")) ? variablesHash(subject) : null));
  }

  private static @Nullable String variablesHash(Subject subject) {
    try {
      Checkpoint checkpoint = subject.checkpoint();
      return checkpoint == null ? null : checkpoint.fingerprint();
    } catch (GraphException | WireException | UncheckedIOException unreadable) {
      return null; // The steps that need the variables report this.
    }
  }
}
