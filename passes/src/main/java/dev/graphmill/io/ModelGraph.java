package dev.graphmill.io;

import dev.graphmill.graph.Graph;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import org.jspecify.annotations.Nullable;

/** One graph of a file, with the meta graph around it or the MLIR module behind it, if any. */
public record ModelGraph(Graph graph, @Nullable MetaGraph meta, @Nullable MlirSource mlir) {
  public ModelGraph(Graph graph, @Nullable MetaGraph meta) {
    this(graph, meta, null);
  }

  public static ModelGraph ofGraphDef(Span graphDef) {
    return new ModelGraph(Graph.parse(graphDef), null);
  }

  public static ModelGraph ofMetaGraph(Span metaGraphDef) {
    MetaGraph meta = new MetaGraph(metaGraphDef);
    return new ModelGraph(Graph.parse(meta.graphDef()), meta);
  }

  /** A second, unedited reading of the stored bytes. */
  public ModelGraph original() {
    return meta == null
        ? new ModelGraph(Graph.parse(graph.stored()), null, mlir)
        : ofMetaGraph(meta.stored());
  }

  /** Why the graph is only an outline of its file; null if it is whole. See {@link MlirSource}. */
  public @Nullable String gap() {
    return mlir == null ? null : mlir.gap();
  }

  /** Throws a {@link GraphException} if the graph has a {@link #gap}. */
  public void requireWhole() {
    if (gap() != null) {
      throw new GraphException(
          ErrorCode.NOT_REWRITABLE, "This MLIR module is only scanned. " + gap());
    }
  }

  public boolean isEdited() {
    return graph.isEdited() || (meta != null && meta.isReplaced());
  }

  /** The files that this graph loads with: those beside the original, but for a new checkpoint. */
  public ModelFolder folderOver(ModelFolder original) {
    NewCheckpoint checkpoint = meta == null ? null : meta.newCheckpoint();
    return checkpoint == null ? original : checkpoint.over(original);
  }

  /** The GraphDef or MetaGraphDef as it is now. */
  public WireWriter serialize() {
    if (meta == null) {
      return graph.serialize();
    }
    return isEdited() ? meta.serialize(graph.serialize()) : new WireWriter().raw(meta.stored());
  }
}
