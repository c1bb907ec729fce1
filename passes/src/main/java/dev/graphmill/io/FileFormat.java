package dev.graphmill.io;

import dev.graphmill.wire.Span;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One kind of model file: how to recognise it, read it, find the files that belong to it, and write
 * it. A new format implements this, and is listed in {@code Formats}.
 */
public interface FileFormat {
  /** What the first bytes of a file say about it. */
  enum Likeness {
    YES,
    NO,
    /** The bytes so far fit the format, but prove nothing. The reader then fetches more. */
    NEEDS_MORE
  }

  /**
   * A parsed file.
   *
   * @param binary the content in the form that the graphs point into; for a text file, its binary
   *     encoding
   * @param graphs in file order; empty for a format that holds no GraphDef
   * @param skippedKind set if the file proves to hold no model, to what the summary is to call it
   * @param shards set for a TF.js model
   */
  record Content(
      Span binary, List<ModelGraph> graphs, @Nullable String skippedKind, @Nullable Shards shards) {
    public static Content of(Span binary, List<ModelGraph> graphs) {
      return new Content(binary, graphs, null, null);
    }

    public static Content noModel(String kind) {
      return new Content(Span.EMPTY, List.of(), kind, null);
    }
  }

  /**
   * What came of reading the shards that hold a graph's constants.
   *
   * @param paths of those that are there, in the model's folder
   * @param faults a sentence for each thing that a loader would miss
   * @param complete whether every constant got its value
   * @param rest the parts of the model that are not in the graph, by name, to compare with
   *     another's
   */
  record Shards(
      List<String> paths,
      List<String> faults,
      boolean complete,
      long bytes,
      Map<String, Object> rest) {}

  /** As the {@code format} column spells it. */
  String name(boolean text);

  /** As the {@code encoding} column spells it. */
  default String encoding(boolean text) {
    return text ? "text" : "binary";
  }

  Likeness recognise(FileHead head);

  /**
   * Parses a whole file that was recognised, after any gzip has been expanded.
   *
   * @throws GraphException if it is damaged
   */
  Content read(Span file, boolean text, ModelFolder folder) throws IOException;

  /**
   * Whether a user who sees this lower-case name expects a model. Finding none is then an error.
   */
  default boolean isPromisedBy(String fileName) {
    return false;
  }

  /**
   * The files that belong to a model of this name; null if the name is not of this format. It goes
   * by the name alone, since a listing must know them before any file is opened.
   */
  default @Nullable Companions companionsOf(String fileName) {
    return null;
  }

  /** What the summary calls a file of this lower-case name, if it is a companion and no model. */
  default @Nullable String companionKind(String fileName) {
    return null;
  }

  /** Whether {@link #write} works. Other formats are only scanned. */
  default boolean isRewritable() {
    return false;
  }

  /** The file with its graphs as they are now, in the binary or the text encoding. */
  default Span write(Content content, boolean text) {
    throw new UnsupportedOperationException(name(text) + " files are never written");
  }

  /** The same in the encoding that it was read from, which need not be either of those. */
  default Span writeAsRead(Content content, boolean text) {
    return write(content, text);
  }

  /** The binary encoding of a file that was edited, for a format that can save copying it. */
  default FileBytes writeInPieces(Content content) {
    return FileBytes.of(write(content, false));
  }
}
