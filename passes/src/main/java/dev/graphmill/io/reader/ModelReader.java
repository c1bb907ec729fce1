package dev.graphmill.io.reader;

import dev.graphmill.io.FileFormat;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.Gzip;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.formats.Formats;
import dev.graphmill.io.formats.Neighbours;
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

  private final int largestScratch;
  private byte[] scratch = {};
  private boolean everyFormat;

  /** A reader whose files each have bytes of their own. */
  public ModelReader() {
    this(0);
  }

  private ModelReader(int largestScratch) {
    this.largestScratch = largestScratch;
  }

  /** A reader that reuses one buffer, so that each file is only good until the next is read. */
  public static ModelReader reusingMemory() {
    return new ModelReader(SCRATCH_BYTES);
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
          null,
          null,
          neighbour,
          new Reading.Unread("a SavedModel's checkpoint whose saved_model.pb is lost", true));
    }
    if (neighbour != null && !(everyFormat && Skips.isKerasMetadata(source.path()))) {
      return everyFormat ? lookAtCompanion(source, neighbour) : Reading.skipped(neighbour);
    }
    if (SavedModelFormat.isGraphFile(source.path())) {
      return readModel(source); // Loaders look for this name, so it is never skipped.
    }
    try {
      return read(source, false);
    } catch (GraphException e) {
      boolean noGraph = e.code() == ErrorCode.NOT_A_GRAPH || e.code() == ErrorCode.EMPTY_FILE;
      if (!noGraph || (everyFormat && isNamedAsModel(source.path()))) {
        throw e;
      }
      if (Skips.isAsset(source.path()) && (e.isForeign() || source.isAsset())) {
        return everyFormat ? lookAtCompanion(source, "asset") : Reading.skipped("asset");
      }
      boolean usual =
          Neighbours.hasUsualName(source.path())
              && (e.isForeign() || e.code() == ErrorCode.EMPTY_FILE);
      if (usual || !Formats.promisesGraph(source.path())) {
        return Reading.skipped(Skips.kind(source.path()));
      }
      throw e;
    }
  }

  /** The names of models that hold no GraphDef, or hold it in JSON. */
  private static boolean isNamedAsModel(String path) {
    return Formats.layeredByName(path) != null || FileHead.fileNameOf(path).equals("model.json");
  }

  /** Anyone can give a file the name of a model's companion, so an audit looks at its start. */
  private static Reading lookAtCompanion(ModelSource source, String kind) throws IOException {
    try (InputStream in = source.open()) {
      byte[] start = in.readNBytes(HEAD_BYTES);
      FileHead head = new FileHead(source.path(), Span.of(start), start.length < HEAD_BYTES);
      String what = UnreadFormats.byContent(head);
      if (what == null
          && (Formats.layeredByContent(head) != null
              || Formats.all().stream()
                      .anyMatch(format -> format.recognise(head) == FileFormat.Likeness.YES)
                  && Neighbours.hasPieceOfGraph(head.bytes()))) {
        what = "a model under the name of another kind of file";
      }
      return new Reading(null, null, kind, what == null ? null : new Reading.Unread(what, false));
    }
  }

  /** For a file in which no format found a model. */
  private Reading skip(ModelSource source, FileHead start) throws IOException {
    String what = everyFormat ? UnreadFormats.of(start) : null;
    if (everyFormat && Diagnosis.isLfsPointer(start) && (what != null || source.isAsset())) {
      throw Diagnosis.of(start, false);
    }
    return new Reading(
        null,
        null,
        Skips.kind(source.path()),
        what == null ? null : new Reading.Unread(what, false));
  }

  /** For a file that is named like a graph, or was asked for as one, and is none. */
  private static Reading diagnose(
      ModelSource source, FileHead start, FileBuffer buffer, boolean undecided, boolean demanded)
      throws IOException {
    GraphException fault = Diagnosis.of(start, undecided);
    if (demanded || fault.code() != ErrorCode.NOT_A_GRAPH || UnreadFormats.of(start) != null) {
      throw fault;
    }
    if (Neighbours.isTextMessage(start) && !start.fileName().endsWith(".pb")) {
      return Reading.skipped(Skips.kind(source.path()));
    }
    boolean sound =
        start.isText() ? Neighbours.isTextMessage(start) : Neighbours.isBinaryMessage(buffer.all());
    throw sound ? Diagnosis.otherMessage() : fault;
  }

  private byte[] scratchFor(long fileBytes) {
    if (fileBytes >= scratch.length && fileBytes < largestScratch) {
      scratch = new byte[(int) Math.min(largestScratch, 2 * fileBytes + 1)];
    }
    return scratch;
  }

  private Reading read(ModelSource source, boolean demanded) throws IOException {
    try (InputStream in = source.open()) {
      byte[] atHand = source.bytesAtHand();
      FileBuffer buffer =
          atHand == null
              ? new FileBuffer(in, source.size(), scratchFor(source.size()))
              : new FileBuffer(atHand);
      Span first = buffer.head(HEAD_BYTES);
      boolean gzip = Gzip.isGzip(first.data(), first.length());
      for (int wanted = HEAD_BYTES; ; wanted = (int) Math.min(Limits.FILE_BYTES, 16L * wanted)) {
        Span head =
            gzip ? Span.of(Gzip.expandHead(buffer.head(wanted), wanted)) : buffer.head(wanted);
        boolean whole = buffer.isWhole() && (!gzip || head.length() < wanted);
        FileHead start = new FileHead(source.path(), head, whole);
        LayeredFormat named = everyFormat ? Formats.layeredByName(source.path()) : null;
        LayeredFormat shown = everyFormat ? Formats.layeredByContent(start) : null;
        if (everyFormat && start.fileName().equals("model.json") && start.opening() != null) {
          Diagnosis.requireNoStandIn(start);
        }
        // A loader goes by such a name, so the file must not pass for a graph.
        if (named != null) {
          Diagnosis.requireNoStandIn(start);
          return parse(shown != null ? shown : named, source, start, gzip, buffer.all());
        }
        boolean needsMore = false;
        for (FileFormat format : Formats.all()) {
          FileFormat.Likeness likeness = format.recognise(start);
          if (likeness == FileFormat.Likeness.YES) {
            Reading reading = parse(format, source, start.isText(), gzip, buffer.all());
            return reading.file() == null && shown != null
                ? parse(shown, source, start, gzip, buffer.all())
                : reading;
          }
          needsMore |= likeness == FileFormat.Likeness.NEEDS_MORE;
        }
        if (shown != null) {
          return parse(shown, source, start, gzip, buffer.all());
        }
        boolean promised = demanded || Formats.promisesGraph(source.path());
        if (promised && source.size() > Limits.FILE_BYTES) {
          throw Limits.tooLarge();
        }
        if (promised && gzip && wanted == HEAD_BYTES) {
          Gzip.expandedSize(buffer.all()); // a bomb or a damaged stream is the cause to name
        }
        if (!needsMore || whole || wanted >= (promised ? Limits.FILE_BYTES : LONGEST_HEAD)) {
          return promised
              ? diagnose(source, start, buffer, needsMore, demanded)
              : skip(source, start);
        }
      }
    }
  }

  private Reading parse(
      LayeredFormat format, ModelSource source, FileHead start, boolean gzip, Span stored)
      throws IOException {
    if (format.isShard(source)) {
      return Reading.skipped("shard");
    }
    LayeredModel model = format.read(gzip ? Gzip.expand(stored) : stored, source);
    return model == null
        ? skip(source, start)
        : new Reading(null, new Reading.Layered(model, stored), null, null);
  }

  private static Reading parse(
      FileFormat format, ModelSource source, boolean text, boolean gzip, Span stored)
      throws IOException {
    FileFormat.Content content =
        format.read(gzip ? Gzip.expand(stored) : stored, text, source.folder());
    return content.skippedKind() != null
        ? Reading.skipped(content.skippedKind())
        : Reading.of(new ModelFile(format, text, gzip, stored, content));
  }
}
