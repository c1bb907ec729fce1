package dev.graphmill.tensor;

import com.google.protobuf.WireFormat;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorProto;

/**
 * The typed list of a {@code TensorProto} that holds one element type.
 *
 * @param entryWidth the bytes of an element that one entry gives; a complex number takes two
 */
record ValueList(int field, int wireType, int entryWidth) {
  static ValueList of(DataType dtype) {
    int width = DataTypes.width(dtype);
    return switch (dtype) {
      case DT_FLOAT -> fixed(TensorProto.FLOAT_VAL_FIELD_NUMBER, 4);
      case DT_DOUBLE -> fixed(TensorProto.DOUBLE_VAL_FIELD_NUMBER, 8);
      case DT_COMPLEX64 -> fixed(TensorProto.SCOMPLEX_VAL_FIELD_NUMBER, 4);
      case DT_COMPLEX128 -> fixed(TensorProto.DCOMPLEX_VAL_FIELD_NUMBER, 8);
      case DT_INT64 -> varint(TensorProto.INT64_VAL_FIELD_NUMBER, width);
      case DT_UINT32 -> varint(TensorProto.UINT32_VAL_FIELD_NUMBER, width);
      case DT_UINT64 -> varint(TensorProto.UINT64_VAL_FIELD_NUMBER, width);
      case DT_BOOL -> varint(TensorProto.BOOL_VAL_FIELD_NUMBER, width);
      case DT_HALF, DT_BFLOAT16 -> varint(TensorProto.HALF_VAL_FIELD_NUMBER, width);
      default -> varint(TensorProto.INT_VAL_FIELD_NUMBER, width);
    };
  }

  private static ValueList fixed(int field, int width) {
    return new ValueList(
        field, width == 4 ? WireFormat.WIRETYPE_FIXED32 : WireFormat.WIRETYPE_FIXED64, width);
  }

  private static ValueList varint(int field, int width) {
    return new ValueList(field, WireFormat.WIRETYPE_VARINT, width);
  }
}
