package dev.graphmill.io.formats;

import com.google.protobuf.Message;
import dev.graphmill.graph.Graph;
import dev.graphmill.io.FileBytes;
import dev.graphmill.io.FileFormat;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.TextProtos;
import dev.graphmill.ops.Op;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireException;
import dev.graphmill.wire.WireReader;
import dev.graphmill.wire.WireWriter;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the formats share whose file is one protobuf message, in the binary or the text encoding.
 */
abstract class ProtobufFormat implements FileFormat {
  private static final Pattern PROMISING_NAME =
      Pattern.compile("(?s).*\\.(c?pb|pbtxt|meta|graphdef)(\\.gz)?");
  private static final Pattern COMMENT_LINE = Pattern.compile("(?m)^[ \\t]*+#.*+");

  private final Set<String> firstFields;

  /** A text file of this format starts with one of these fields. */
  ProtobufFormat(String... firstFields) {
    this.firstFields = Set.of(firstFields);
  }

  /** An empty message of the file's type. */
  abstract Message prototype();

  abstract Likeness recogniseBinary(BinarySniffer sniffer);

  abstract List<ModelGraph> graphs(Span binary);

  /** The message with its graphs as they are now. */
  WireWriter serialize(Content content) {
    return content.graphs().get(0).serialize();
  }

  @Override
  public final Likeness recognise(FileHead head) {
    if (!head.isText()) {
      return recogniseBinary(new BinarySniffer(head));
    }
    String text = head.opening();
    if (text == null) {
      return Likeness.NEEDS_MORE;
    }
    Matcher first = TextProtos.FIRST_FIELD.matcher(COMMENT_LINE.matcher(text).replaceAll(""));
    // A vocabulary may start with the word "node", but not with a block.
    return first.lookingAt()
            && firstFields.contains(first.group(1))
            && (!first.group(3).isEmpty() || isPromisedBy(head.fileName()))
        ? Likeness.YES
        : Likeness.NO;
  }

  @Override
  public final Content read(Span file, boolean text, ModelFolder folder) {
    return parse(text ? TextProtos.toBinary(prototype(), file) : file, this::graphs);
  }

  /** Parses a binary message, and refuses one that is damaged or only looks like a graph. */
  static Content parse(Span binary, Function<Span, List<ModelGraph>> parser) {
    List<ModelGraph> graphs;
    try {
      graphs = parser.apply(binary);
    } catch (WireException e) {
      throw damaged(binary, e);
    }
    if (graphs.stream().noneMatch(graph -> isPlausible(graph.graph()))) {
      throw new GraphException(
          ErrorCode.NOT_A_GRAPH, "This has no nodes, or a node without a name or a proper op");
    }
    return Content.of(binary, graphs);
  }

  @Override
  public final boolean isPromisedBy(String fileName) {
    return PROMISING_NAME.matcher(fileName).matches();
  }

  @Override
  public final boolean isRewritable() {
    return true;
  }

  @Override
  public final Span write(Content content, boolean text) {
    boolean edited = content.graphs().stream().anyMatch(ModelGraph::isEdited);
    Span binary = edited ? Span.of(serialize(content).toArray()) : content.binary();
    return text ? TextProtos.toText(prototype(), binary) : binary;
  }

  @Override
  public final FileBytes writeInPieces(Content content) {
    return FileBytes.of(serialize(content));
  }

  /** Unrelated messages often decode without error, but not to named nodes with op names. */
  private static boolean isPlausible(Graph graph) {
    for (Op op : graph.ops().unregistered()) {
      Span name = op.nameBytes();
      if (!BinarySniffer.isOpName(name.data(), name.start(), name.end())) {
        return false;
      }
    }
    return graph.nodeCount() > 0 && graph.storedCounts().allNamed();
  }

  /** A file is truncated when one of its own fields overruns it, not a field further in. */
  private static GraphException damaged(Span binary, WireException fault) {
    try {
      WireReader reader = binary.reader();
      while (reader.hasMore()) {
        reader.next();
      }
    } catch (WireException outer) {
      if (outer.truncated()) {
        return new GraphException(
            ErrorCode.TRUNCATED, "The file is truncated: " + outer.getMessage(), outer);
      }
    }
    return corrupt(fault);
  }

  static GraphException corrupt(WireException fault) {
    return new GraphException(
        ErrorCode.CORRUPT, "The file is damaged: " + fault.getMessage(), fault);
  }
}
