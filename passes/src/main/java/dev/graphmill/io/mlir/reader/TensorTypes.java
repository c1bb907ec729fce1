package dev.graphmill.io.mlir.reader;

import dev.graphmill.io.mlir.MlirTypes;
import dev.graphmill.io.mlir.syntax.Type;
import dev.graphmill.io.mlir.syntax.Value;
import dev.graphmill.ops.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorShapeProto;

/** MLIR's types as TensorFlow's types and shapes. */
final class TensorTypes {
  private static final Map<String, DataType> BY_ELEMENT = new HashMap<>();

  static {
    for (DataType type : DataType.values()) {
      if (Types.isKnown(type)) {
        BY_ELEMENT.put(MlirTypes.element(type), type);
      }
    }
    for (String bits : List.of("4", "8", "16", "32", "64")) {
      BY_ELEMENT.put("si" + bits, DataType.valueOf("DT_INT" + bits));
    }
  }

  private TensorTypes() {}

  /** DT_INVALID for a type that TensorFlow lacks. */
  static DataType dtype(Type type) {
    return BY_ELEMENT.getOrDefault(type.element(), DataType.DT_INVALID);
  }

  static TensorShapeProto shape(@Nullable List<Long> sizes) {
    TensorShapeProto.Builder shape = TensorShapeProto.newBuilder();
    if (sizes == null) {
      return shape.setUnknownRank(true).build();
    }
    sizes.forEach(size -> shape.addDimBuilder().setSize(size));
    return shape.build();
  }

  static List<Type> of(List<Value> values) {
    List<Type> types = new ArrayList<>(values.size());
    values.forEach(value -> types.add(value.type()));
    return types;
  }

  /** Without the tokens of the executor dialect. */
  static List<Value> tensors(List<Value> values) {
    List<Value> tensors = new ArrayList<>(values.size());
    for (Value value : values) {
      if (!value.type().isControl() && !value.type().element().equals(Type.TOKEN.element())) {
        tensors.add(value);
      }
    }
    return tensors;
  }
}
