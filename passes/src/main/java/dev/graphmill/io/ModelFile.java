package dev.graphmill.io;

import dev.graphmill.schemas.UsageException;
import dev.graphmill.wire.Bytes;
import dev.graphmill.wire.Span;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A file that holds graphs, read once and parsed. */
public final class ModelFile {
  private static final int HASHED_AT_ONCE = 4096;

  private final FileFormat format;
  private final boolean text;
  private final boolean gzip;
  private final Span stored;
  private final FileFormat.Content content;
  private @Nullable String sha256;

  public ModelFile(
      FileFormat format, boolean text, boolean gzip, Span stored, FileFormat.Content content) {
    this.format = format;
    this.text = text;
    this.gzip = gzip;
    this.stored = stored;
    this.content = content;
  }

  public FileFormat format() {
    return format;
  }

  /** As the {@code format} column spells it. */
  public String formatName() {
    return format.name(text);
  }

  /** As the {@code encoding} column spells it. */
  public String encodingName() {
    return format.encoding(text);
  }

  public boolean isText() {
    return text;
  }

  public boolean isMlir() {
    return graphs().stream().anyMatch(graph -> graph.mlir() != null);
  }

  /** Whether a pass may change some graph of it. */
  public boolean isRewritable() {
    return format.isRewritable() && graphs().stream().anyMatch(graph -> graph.gap() == null);
  }

  public boolean isGzip() {
    return gzip;
  }

  /** The file's bytes as they are stored. */
  public Span stored() {
    return stored;
  }

  public String sha256() {
    if (sha256 == null) {
      sha256 = sha256(stored);
    }
    return sha256;
  }

  public static String sha256(Span bytes) {
    return sha256(List.of(bytes));
  }

  static String sha256(List<Span> pieces) {
    MessageDigest digest = Bytes.sha256();
    // The JDK hashes many blocks at a time only in compiled code, which takes many calls to get.
    for (Span bytes : pieces) {
      for (int at = bytes.start(), length; at < bytes.end(); at += length) {
        length = Math.min(HASHED_AT_ONCE, bytes.end() - at);
        digest.update(bytes.data(), at, length);
      }
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  /** Null unless it is a TF.js model. */
  public FileFormat.@Nullable Shards shards() {
    return content.shards();
  }

  /** In file order. */
  public List<ModelGraph> graphs() {
    return content.graphs();
  }

  /** The same file with other graphs, one for each of its own. */
  public ModelFile withGraphs(List<ModelGraph> replacements) {
    return new ModelFile(
        format, text, gzip, stored, FileFormat.Content.of(content.binary(), replacements));
  }

  /** A second, unedited reading of its graphs. */
  public List<ModelGraph> originalGraphs() {
    return graphs().stream().map(ModelGraph::original).toList();
  }

  public boolean isEdited() {
    return graphs().stream().anyMatch(ModelGraph::isEdited);
  }

  /** Null unless a pass has replaced the checkpoint, as it may in a file of one graph. */
  public @Nullable NewCheckpoint newCheckpoint() {
    MetaGraph meta = graphs().isEmpty() ? null : graphs().get(0).meta();
    return meta == null ? null : meta.newCheckpoint();
  }

  /** The files that the model now loads with; see {@link ModelGraph#folderOver}. */
  public ModelFolder folderOver(ModelFolder original) {
    return graphs().isEmpty() ? original : graphs().get(0).folderOver(original);
  }

  /** The bytes of {@link #encode} in the file's own form, with large weights left in place. */
  public FileBytes encodeInPieces() {
    return format.isRewritable() && isEdited() && !text && !gzip
        ? format.writeInPieces(content)
        : FileBytes.of(encode(OutputForm.OWN));
  }

  /** The file with its graphs as they are now. Unedited and in its own form, it is unchanged. */
  public Span encode(OutputForm form) {
    if (!format.isRewritable()) {
      throw new UsageException("A " + formatName() + " file is scanned, but never rewritten.");
    }
    if (form == OutputForm.OWN && !isEdited()) {
      return stored;
    }
    Span bytes =
        form == OutputForm.OWN
            ? format.writeAsRead(content, text)
            : format.write(content, form == OutputForm.TEXT);
    return form == OutputForm.OWN && gzip ? Gzip.compress(bytes) : bytes;
  }
}
