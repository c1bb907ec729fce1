package dev.graphmill.io.reader;

import dev.graphmill.io.FileFormat;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.Gzip;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.formats.Formats;
import dev.graphmill.io.formats.SavedModelFormat;
import dev.graphmill.io.layered.LayeredFormat;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.io.layered.UnreadFormats;
import dev.graphmill.limits.Limits;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import java.io.IOException;
import java.io.InputStream;

/**
 * Reads a file by its content. A file that is no graph costs only its first few kilobytes.
 *
 * <p>One reader serves one thread.
 */
public final class ModelReader {
  private static final int HEAD_BYTES = FileHead.FIRST_BYTES;

  /** How far to look for the first node of a file whose name promises none. */
  private static final int LONGEST_HEAD = 1 << 20;

  private static final int SCRATCH_BYTES = 8 << 20;

  private final byte[] scratch;
  private boolean everyFormat;

  /** A reader whose files each have bytes of their own. */
  public ModelReader() {
    this(new byte[0]);
  }

  private ModelReader(byte[] scratch) {
    this.scratch = scratch;
  }

  /** A reader that reuses one buffer, so that each file is only good until the next is read. */
  public static ModelReader reusingMemory() {
    return new ModelReader(new byte[SCRATCH_BYTES]);
  }

  /** Makes it read Keras and TFLite models too, and name the models that it cannot read. */
  public ModelReader forEveryFormat() {
    everyFormat = true;
    return this;
  }

  /** Reads a file that must hold a graph, whatever its name. */
  public ModelFile readGraphs(ModelSource source) throws IOException {
    ModelFile file = readModel(source).file();
    if (file == null) {
      throw new GraphException(ErrorCode.NOT_A_GRAPH, "This model holds no TensorFlow graph");
    }
    return file;
  }

  /** Reads a file that must hold a model of a format that this reader takes. */
  public Reading readModel(ModelSource source) throws IOException {
    Reading reading = read(source, true);
    if (reading.skippedKind() != null) {
      throw new GraphException(
          ErrorCode.NOT_A_GRAPH, "This holds no TensorFlow graph: " + reading.skippedKind());
    }
    return reading;
  }

  /**
   * Reads one of many files.
   *
   * @throws GraphException if it looks like a graph, by name or by content, and gives none
   */
  public Reading read(ModelSource source) throws IOException {
    String neighbour = Skips.byPath(source.path());
    if (everyFormat
        && Skips.isVariablesIndex(source.path())
        && !source.folder().equals(ModelFolder.NONE)) {
      // A listing passes this file on only if it found no graph for it.
      return new Reading(
          null, null, neighbour, "a SavedModel's checkpoint whose saved_model.pb is lost");
    }
    if (neighbour != null && !(everyFormat && Skips.isKerasMetadata(source.path()))) {
      return Reading.skipped(neighbour);
    }
    if (SavedModelFormat.isGraphFile(source.path())) {
      return readModel(source); // Loaders look for this name, so it is never skipped.
    }
    try {
      return read(source, false);
    } catch (GraphException e) {
      boolean foreign = e.code() == ErrorCode.NOT_A_GRAPH || e.code() == ErrorCode.EMPTY_FILE;
      if (everyFormat && Formats.layeredByName(source.path()) != null) {
        throw e;
      }
      if (foreign && Skips.isAsset(source.path())) {
        return Reading.skipped("asset");
      }
      if (foreign && !Formats.promisesGraph(source.path())) {
        return Reading.skipped(Skips.kind(source.path()));
      }
      throw e;
    }
  }

  private Reading read(ModelSource source, boolean demanded) throws IOException {
    try (InputStream in = source.open()) {
      byte[] atHand = source.bytesAtHand();
      FileBuffer buffer =
          atHand == null ? new FileBuffer(in, source.size(), scratch) : new FileBuffer(atHand);
      Span first = buffer.head(HEAD_BYTES);
      boolean gzip = Gzip.isGzip(first.data(), first.length());
      for (int wanted = HEAD_BYTES; ; wanted = (int) Math.min(Limits.FILE_BYTES, 16L * wanted)) {
        Span head =
            gzip ? Span.of(Gzip.expandHead(buffer.head(wanted), wanted)) : buffer.head(wanted);
        boolean whole = buffer.isWhole() && (!gzip || head.length() < wanted);
        FileHead start = new FileHead(source.path(), head, whole);
        LayeredFormat named = everyFormat ? Formats.layeredByName(source.path()) : null;
        LayeredFormat shown = everyFormat ? Formats.layeredByContent(start) : null;
        // A loader goes by such a name, so the file must not pass for a graph.
        if (named != null) {
          Diagnosis.requireNoStandIn(start);
          return parse(shown != null ? shown : named, source, gzip, buffer.all());
        }
        boolean needsMore = false;
        for (FileFormat format : Formats.all()) {
          FileFormat.Likeness likeness = format.recognise(start);
          if (likeness == FileFormat.Likeness.YES) {
            Reading reading = parse(format, start.isText(), gzip, buffer.all());
            return reading.file() == null && shown != null
                ? parse(shown, source, gzip, buffer.all())
                : reading;
          }
          needsMore |= likeness == FileFormat.Likeness.NEEDS_MORE;
        }
        if (shown != null) {
          return parse(shown, source, gzip, buffer.all());
        }
        boolean promised = demanded || Formats.promisesGraph(source.path());
        if (promised && source.size() > Limits.FILE_BYTES) {
          throw Limits.tooLarge();
        }
        if (promised && gzip && wanted == HEAD_BYTES) {
          Gzip.expandedSize(buffer.all()); // a bomb or a damaged stream is the cause to name
        }
        if (!needsMore || whole || wanted >= (promised ? Limits.FILE_BYTES : LONGEST_HEAD)) {
          if (promised) {
            throw Diagnosis.of(start, needsMore);
          }
          return new Reading(
              null, null, Skips.kind(source.path()), everyFormat ? UnreadFormats.of(start) : null);
        }
      }
    }
  }

  private static Reading parse(LayeredFormat format, ModelSource source, boolean gzip, Span stored)
      throws IOException {
    LayeredModel model = format.read(gzip ? Gzip.expand(stored) : stored, source);
    return model == null
        ? Reading.skipped(Skips.kind(source.path()))
        : new Reading(null, new Reading.Layered(model, stored), null, null);
  }

  private static Reading parse(FileFormat format, boolean text, boolean gzip, Span stored) {
    FileFormat.Content content = format.read(gzip ? Gzip.expand(stored) : stored, text);
    return content.skippedKind() != null
        ? Reading.skipped(content.skippedKind())
        : Reading.of(new ModelFile(format, text, gzip, stored, content));
  }
}
