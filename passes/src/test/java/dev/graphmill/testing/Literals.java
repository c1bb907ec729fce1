package dev.graphmill.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.LongStream;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorShapeProto;

/** The tensors and attribute values of {@link GraphText}. */
final class Literals {
  private Literals() {}

  static DataType type(String name) {
    return DataType.valueOf("DT_" + name.toUpperCase(Locale.ROOT));
  }

  static boolean startsTensor(Tokens tokens) {
    return tokens.peek(0).matches("[-+]?\\d.*|\".*|\\[|true|false") || tokens.peek(1).equals("[");
  }

  static Tensor tensor(Tokens tokens) {
    if (tokens.peek(0).matches("[a-z]\\w*") && tokens.peek(1).equals("[")) {
      DataType type = type(tokens.next());
      tokens.expect("[");
      long[] shape = tokens.list("]").stream().mapToLong(Long::parseLong).toArray();
      return tensor(type, shape, tokens.accept("{") ? tokens.list("}") : sample(type, shape));
    }
    boolean vector = tokens.accept("[");
    List<String> values = vector ? tokens.list("]") : List.of(tokens.next());
    String first = values.isEmpty() ? "0" : values.get(0);
    DataType type = first.contains(".") ? DataType.DT_FLOAT : DataType.DT_INT32;
    if (first.startsWith("\"") || first.matches("true|false")) {
      type = first.startsWith("\"") ? DataType.DT_STRING : DataType.DT_BOOL;
    }
    return tensor(type, vector ? new long[] {values.size()} : new long[0], values);
  }

  /** Positive values that differ from each other, and from those of other shapes. */
  private static List<String> sample(DataType type, long[] shape) {
    Random random = new Random(Arrays.hashCode(shape));
    return LongStream.range(0, Tensor.elementCount(shape))
        .mapToObj(
            unused ->
                DataTypes.isFloating(type)
                    ? String.valueOf(0.25f + random.nextFloat())
                    : String.valueOf(1 + random.nextInt(4)))
        .toList();
  }

  private static Tensor tensor(DataType type, long[] shape, List<String> given) {
    int size = (int) Tensor.elementCount(shape);
    List<String> values = given.size() == 1 ? Collections.nCopies(size, given.get(0)) : given;
    if (type == DataType.DT_STRING) {
      return Tensor.ofStrings(
          shape,
          values.stream().map(v -> Tokens.unquote(v).getBytes(UTF_8)).toArray(byte[][]::new));
    }
    if (DataTypes.isFloating(type)) {
      return Tensor.ofDoubles(
          type, shape, values.stream().mapToDouble(Double::parseDouble).toArray());
    }
    return Tensor.ofLongs(
        type,
        shape,
        values.stream()
            .mapToLong(v -> Long.parseLong(v.replace("true", "1").replace("false", "0")))
            .toArray());
  }

  /** Reads a value of a registry type, such as {@code list(int)}; null guesses from its look. */
  static AttrValue attr(Tokens tokens, String declared) {
    String kind = declared != null ? declared : guess(tokens);
    AttrValue.Builder value = AttrValue.newBuilder();
    if (kind.startsWith("list(")) {
      AttrValue.ListValue.Builder list = value.getListBuilder();
      tokens.expect("[");
      while (!tokens.accept("]")) {
        AttrValue item = attr(tokens, kind.substring(5, kind.length() - 1));
        item.getAllFields()
            .forEach(
                (field, one) ->
                    list.addRepeatedField(
                        list.getDescriptorForType().findFieldByName(field.getName()), one));
        tokens.accept(",");
      }
      return value.build();
    }
    switch (kind) {
      case "type" -> value.setType(type(tokens.next()));
      case "int" -> value.setI(Long.parseLong(tokens.next()));
      case "float" -> value.setF(Float.parseFloat(tokens.next()));
      case "bool" -> value.setB(Boolean.parseBoolean(tokens.next()));
      case "func" -> value.getFuncBuilder().setName(tokens.next());
      case "shape" -> value.setShape(shape(tokens));
      case "tensor" -> value.setTensor(TensorProtos.toProto(tensor(tokens)));
      default -> value.setS(ByteString.copyFromUtf8(Tokens.unquote(tokens.next())));
    }
    return value.build();
  }

  private static String guess(Tokens tokens) {
    boolean list = tokens.peek(0).equals("[");
    String first = tokens.peek(list ? 1 : 0);
    String kind = first.matches("true|false") ? "bool" : first.matches("-?\\d+") ? "int" : "string";
    return list ? "list(" + (first.matches("[\\[*]") ? "shape" : kind) + ")" : kind;
  }

  private static TensorShapeProto shape(Tokens tokens) {
    TensorShapeProto.Builder shape = TensorShapeProto.newBuilder();
    if (tokens.accept("*")) {
      return shape.setUnknownRank(true).build();
    }
    tokens.expect("[");
    for (String dim : tokens.list("]")) {
      shape.addDimBuilder().setSize(dim.equals("?") ? -1 : Long.parseLong(dim));
    }
    return shape.build();
  }
}
