package dev.graphmill.io.reader;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.graphmill.io.FileHead;
import dev.graphmill.io.TextProtos;
import dev.graphmill.io.formats.Neighbours;
import dev.graphmill.io.layered.UnreadFormats;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Says what a file is, when its name promises a graph and its content is none. */
final class Diagnosis {
  private static final String LFS_POINTER = "version https://git-lfs";
  private static final Pattern HTML =
      Pattern.compile("<(!doctype\\s+html|html|head|body|\\?xml|!--)", Pattern.CASE_INSENSITIVE);

  /** A small IR version, then a producer's name or the graph. */
  private static final Pattern ONNX_MODEL = Pattern.compile("\\x08[\\x01-\\x20][\\x12\\x3a\\x28]");

  private Diagnosis() {}

  static GraphException of(FileHead file, boolean undecided) {
    byte[] head = file.bytes().data();
    int length = file.bytes().length();
    if (length == 0) {
      return new GraphException(ErrorCode.EMPTY_FILE, "The file is empty");
    }
    String start = new String(head, 0, length, ISO_8859_1);
    if (file.fileName().endsWith(".cpb") && !start.startsWith(LFS_POINTER)) {
      return GraphException.foreign(
          ErrorCode.CHUNKED_SAVED_MODEL, "This is a chunked SavedModel, which is not read");
    }
    if (start.startsWith("\u00ff\u00fe") || start.startsWith("\u00fe\u00ff")) {
      return new GraphException(
          ErrorCode.TEXT_SYNTAX, "Line 1, column 1: the text is UTF-16, and must be UTF-8");
    }
    if (undecided && !FileHead.isText(head, length)) {
      return new GraphException(
          ErrorCode.TRUNCATED, "The file is truncated before its first node, or is no graph");
    }
    return FileHead.isText(head, length) ? ofText(start, file.textStart()) : ofBinary(file, start);
  }

  /** Refuses what a failed download leaves in the place of a model. */
  static void requireNoStandIn(FileHead file) {
    GraphException fault = of(file, false);
    if (Set.of(ErrorCode.EMPTY_FILE, ErrorCode.GIT_LFS_POINTER, ErrorCode.HTML_PAGE)
        .contains(fault.code())) {
      throw fault;
    }
  }

  private static GraphException ofText(String start, int first) {
    String text = start.substring(first);
    if (text.isEmpty()) {
      return new GraphException(
          ErrorCode.EMPTY_FILE, "The file is empty but for blanks or comments");
    }
    if (text.startsWith(LFS_POINTER)) {
      return new GraphException(
          ErrorCode.GIT_LFS_POINTER, "This is a Git LFS pointer, not the model itself");
    }
    if (HTML.matcher(text).lookingAt()) {
      return new GraphException(ErrorCode.HTML_PAGE, "This is an HTML or XML page, not a model");
    }

    String before = start.substring(0, first);
    String place =
        "Line %d, column %d: "
            .formatted(
                before.chars().filter(c -> c == '\n').count() + 1,
                first - before.lastIndexOf('\n'));
    String word = text.substring(0, Math.min(40, text.length())).split("[\\s:{<]", 2)[0];
    Matcher field = TextProtos.FIRST_FIELD.matcher(text);
    return field.lookingAt() && !(field.group(2) + field.group(3)).isEmpty()
        ? new GraphException(
            ErrorCode.NOT_A_GRAPH,
            place + "a graph has no field \"" + word + "\", so this is another protobuf message")
        : new GraphException(
            ErrorCode.TEXT_SYNTAX,
            place + "expected a field such as \"node\", not \"" + word + "\"");
  }

  private static GraphException ofBinary(FileHead file, String start) {
    if (ONNX_MODEL.matcher(start).lookingAt() && !Neighbours.hasPieceOfGraph(file.bytes())) {
      return GraphException.foreign(ErrorCode.ONNX_MODEL, "This looks like an ONNX model");
    }
    String other = UnreadFormats.of(file);
    return other == null
        ? notAGraph()
        : new GraphException(ErrorCode.NOT_A_GRAPH, "This is " + other + ", which is not read");
  }

  static GraphException otherMessage() {
    return GraphException.foreign(
        ErrorCode.NOT_A_GRAPH, "This holds no TensorFlow graph: it is another protobuf message");
  }

  static boolean isLfsPointer(FileHead file) {
    return file.isText() && of(file, false).code() == ErrorCode.GIT_LFS_POINTER;
  }

  private static GraphException notAGraph() {
    return new GraphException(
        ErrorCode.NOT_A_GRAPH,
        "This holds no TensorFlow graph: it is another protobuf message, or other data");
  }
}
