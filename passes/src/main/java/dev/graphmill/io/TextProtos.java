package dev.graphmill.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import com.google.protobuf.TypeRegistry;
import dev.graphmill.limits.Limits;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Bytes;
import dev.graphmill.wire.Span;
import java.util.regex.Pattern;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;

/** Protobuf's text format, to and from the binary form that the core works on. */
public final class TextProtos {
  /** How a message opens, past a version number: the field's name, a colon and a bracket. */
  public static final Pattern FIRST_FIELD =
      Pattern.compile(
          "(?:(?:version|saved_model_schema_version)\\s*+:\\s*+\\d++[\\s,;]*+)?+"
              + "(\\w++)\\s*+(:?+)\\s*+([{<\\[]?+)");

  private static final byte[] BYTE_ORDER_MARK = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};
  private static final Pattern POSITION = Pattern.compile("^(\\d+):(\\d+):\\s*");
  private static final int LONGEST_MESSAGE = 300;

  /** The messages that meta graphs keep in {@code Any} fields. */
  private static final class Registry {
    static final TypeRegistry TYPES =
        TypeRegistry.newBuilder().add(MetaGraphDef.getDescriptor()).build();
  }

  private TextProtos() {}

  /** The length of the mark that the text starts with: 0 or 3. */
  static int byteOrderMark(Span text) {
    int end = Math.min(text.end(), text.start() + BYTE_ORDER_MARK.length);
    boolean marked = new Span(text.data(), text.start(), end).equals(Span.of(BYTE_ORDER_MARK));
    return marked ? BYTE_ORDER_MARK.length : 0;
  }

  public static Span withoutByteOrderMark(Span text) {
    return new Span(text.data(), text.start() + byteOrderMark(text), text.end());
  }

  public static String decode(Span bytes) {
    Span text = withoutByteOrderMark(bytes);
    if (!Bytes.isUtf8(text.data(), text.start(), text.end())) {
      String lossy = text.text();
      long line = lossy.substring(0, lossy.indexOf('\ufffd') + 1).lines().count();
      throw new GraphException(ErrorCode.TEXT_SYNTAX, "Line " + line + ": the text is not UTF-8");
    }
    return text.text();
  }

  public static Span toBinary(Message prototype, Span text) {
    Message.Builder message = prototype.newBuilderForType();
    TextFormat.Parser.Builder parser = TextFormat.Parser.newBuilder();
    if (!(prototype instanceof GraphDef)) {
      parser.setTypeRegistry(Registry.TYPES);
    }
    try {
      parser.build().merge(decode(text), message);
    } catch (TextFormat.ParseException e) {
      throw syntaxError(String.valueOf(e.getMessage()));
    }
    return Span.of(message.build().toByteArray());
  }

  public static Span toText(Message prototype, Span binary) {
    Message message = binary.parse(prototype.getParserForType());
    String text = TextFormat.printer().usingTypeRegistry(Registry.TYPES).printToString(message);
    return Span.of(text.getBytes(UTF_8));
  }

  private static GraphException syntaxError(String message) {
    if (message.contains("nested too deep")) {
      return Limits.tooDeep();
    }
    String line = message.substring(0, Math.min(message.length(), LONGEST_MESSAGE));
    String detail = POSITION.matcher(line).replaceFirst("Line $1, column $2: ");
    return new GraphException(ErrorCode.TEXT_SYNTAX, detail.replaceAll("\\s+", " "));
  }
}
