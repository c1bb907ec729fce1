package dev.graphmill.io.formats;

import dev.graphmill.io.FileFormat;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.TextProtos;
import dev.graphmill.io.mlir.MlirFile;
import dev.graphmill.io.mlir.reader.MlirReader;
import dev.graphmill.io.mlir.syntax.Cursor;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.wire.Span;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import org.tensorflow.proto.GraphDef;

/** MLIR text: TensorFlow's dumps and tests, and what Graphmill itself writes. */
final class MlirFormat implements FileFormat {
  private static final Pattern NAME = Pattern.compile("(?s).*\\.mlir(\\.gz)?");

  /** How much must follow the opening comments to tell. */
  private static final int OPENING_BYTES = 256;

  /** Other languages have modules and functions too, so under another name it takes more. */
  private static final Pattern SURE_START =
      Pattern.compile(
          "module\\s*+(@\\S++\\s*+)?+(attributes\\s*+\\{|\\{\\s*+(func[. ]|\"\\w++\\.))"
              + "|func(\\.func)?+\\s++(private\\s++|public\\s++)?+@"
              + "|\"(builtin\\.module|func\\.func)\"\\("
              + "|#\\w++ = (loc\\(|affine_map<)");

  /** What a failed download leaves, which gets its own message. */
  private static final Pattern STAND_IN =
      Pattern.compile("<|version https://git-lfs|\u00ff\u00fe|\u00fe\u00ff");

  @Override
  public String name(boolean text) {
    return "mlir";
  }

  @Override
  public Likeness recognise(FileHead head) {
    if (!head.isText()) {
      return Likeness.NO;
    }
    Span text = TextProtos.withoutByteOrderMark(head.bytes());
    int start = new Cursor(text, text.start()).offset();
    int length = Math.min(OPENING_BYTES, text.end() - start);
    String opening = new String(text.data(), start, length, StandardCharsets.ISO_8859_1);
    if (isPromisedBy(head.fileName())) {
      return text.length() == 0 || STAND_IN.matcher(opening).lookingAt()
          ? Likeness.NO
          : Likeness.YES;
    } else if (SURE_START.matcher(opening).lookingAt()) {
      return Likeness.YES;
    }
    return length < OPENING_BYTES && !head.isWhole() ? Likeness.NEEDS_MORE : Likeness.NO;
  }

  @Override
  public Content read(Span file, boolean text, ModelFolder folder) {
    return Content.of(file, MlirReader.read(file));
  }

  @Override
  public boolean isPromisedBy(String fileName) {
    return NAME.matcher(fileName).matches();
  }

  @Override
  public boolean isRewritable() {
    return true;
  }

  /** As a GraphDef. */
  @Override
  public Span write(Content content, boolean text) {
    if (content.graphs().size() > 1) {
      throw new UsageException(
          "This file has "
              + content.graphs().size()
              + " MLIR modules, and a GraphDef holds one. Write it as MLIR, or split it at its `// -----` lines.");
    }
    ModelGraph module = content.graphs().get(0);
    module.requireWhole();
    Span binary = Span.of(module.serialize().toArray());
    return text ? TextProtos.toText(GraphDef.getDefaultInstance(), binary) : binary;
  }

  @Override
  public Span writeAsRead(Content content, boolean text) {
    return MlirFile.writeEdited(content.graphs());
  }
}
