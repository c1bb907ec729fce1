package dev.graphmill.view;

import com.google.protobuf.ByteString;
import com.google.protobuf.TextFormat;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Attrs;
import dev.graphmill.ops.Types;
import dev.graphmill.page.Page;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.tensor.Tensor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorProto;
import org.tensorflow.proto.TensorShapeProto;

/** A node's attributes as short lines of text. */
final class AttrText {
  private static final int MOST_CHARACTERS = 1000;
  private static final long LARGEST_DECODED_BYTES = 1 << 24;

  private AttrText() {}

  static Map<String, String> of(Attrs attrs) {
    Map<String, String> texts = new LinkedHashMap<>();
    for (String name : attrs.names()) {
      try {
        texts.put(name, Page.shortened(describe(attrs, name), MOST_CHARACTERS));
      } catch (GraphException e) {
        texts.put(name, "(damaged: " + e.detail() + ")");
      }
    }
    return texts;
  }

  private static String describe(Attrs attrs, String name) {
    AttrValue value = attrs.value(name);
    return switch (value.getValueCase()) {
      case S -> text(value.getS());
      case I -> Long.toString(value.getI());
      case F -> Float.toString(value.getF());
      case B -> Boolean.toString(value.getB());
      case TYPE -> text(value.getType());
      case SHAPE -> text(value.getShape());
      case FUNC -> value.getFunc().getName();
      case PLACEHOLDER -> "$" + value.getPlaceholder();
      case LIST -> text(value.getList());
      case TENSOR -> {
        Tensor tensor = attrs.tensor(name, LARGEST_DECODED_BYTES);
        String printed = tensor == null ? "{...}" : tensor.toString();
        yield text(value.getTensor()) + " " + printed.substring(printed.indexOf('{'));
      }
      case VALUE_NOT_SET -> "";
    };
  }

  private static String text(AttrValue.ListValue list) {
    List<Stream<?>> members =
        List.of(
            list.getSList().stream().map(AttrText::text),
            list.getIList().stream(),
            list.getFList().stream(),
            list.getBList().stream(),
            list.getTypeList().stream().map(AttrText::text),
            list.getShapeList().stream().map(AttrText::text),
            list.getTensorList().stream().map(AttrText::text),
            list.getFuncList().stream().map(function -> function.getName()));
    return members.stream()
        .flatMap(some -> some.map(String::valueOf))
        .collect(Collectors.joining(", ", "[", "]"));
  }

  private static String text(ByteString bytes) {
    boolean readable =
        bytes.isValidUtf8() && bytes.toStringUtf8().chars().noneMatch(Character::isISOControl);
    return '"' + (readable ? bytes.toStringUtf8() : TextFormat.escapeBytes(bytes)) + '"';
  }

  private static String text(DataType type) {
    return Objects.toString(Types.name(type), "?");
  }

  private static String text(TensorShapeProto shape) {
    return Objects.toString(Shape.of(shape).text(), "unknown rank");
  }

  private static String text(TensorProto tensor) {
    return text(tensor.getDtype()) + text(tensor.getTensorShape());
  }
}
