package dev.graphmill.io.mlir.reader;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.graphmill.io.mlir.syntax.Cursor;
import dev.graphmill.io.mlir.syntax.StringLiterals;
import dev.graphmill.io.mlir.syntax.Type;
import dev.graphmill.limits.Limits;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.tensor.DataTypes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorProto;

/** The values of one constant. A single value that stands for all of them is stored once. */
final class ConstantValues {
  private final Type type;
  private final DataType dtype;
  private final List<Long> sizes;
  private final long count;
  private final int partWidth;

  /** Bytes for one element, which has two parts if it is complex. */
  private final int width;

  private final TensorProto.Builder tensor = TensorProto.newBuilder();
  private byte[] content = new byte[0];
  private int filled;

  ConstantValues(Type type, List<Long> sizes) {
    this.type = type;
    this.dtype = TensorTypes.dtype(type);
    this.sizes = sizes;
    // Too many for a long are too many for any list, so the product may stop at the largest.
    this.count =
        (long)
            sizes.stream()
                .mapToDouble(size -> size)
                .reduce(1, (all, size) -> Math.min(all * size, Long.MAX_VALUE));
    this.partWidth = Numerals.width(dtype);
    this.width = DataTypes.isComplex(dtype) ? 2 * partWidth : partWidth;
    tensor.setDtype(dtype).setTensorShape(TensorTypes.shape(sizes));
  }

  /** Reads what is between the brackets of {@code dense<...>}. */
  void readLiteral(Cursor in, int end) {
    int start = in.offset();
    if (start == end) {
      if (count != 0) {
        throw misfit(in, start);
      }
    } else if (in.peek() == '"' && dtype != DataType.DT_STRING) {
      if (!setBytes(StringLiterals.readHex(in))) {
        throw misfit(in, start);
      }
    } else if (in.peek() == '[') {
      if (count > end - start) {
        throw misfit(in, start);
      } else if (count * width > Limits.FILE_BYTES) {
        throw Limits.tooLarge();
      }
      content = new byte[(int) count * width];
      readLists(in);
    } else {
      content = new byte[width];
      readElement(in);
    }
    if (in.offset() != end) {
      throw in.expected("'>'");
    }
  }

  private static GraphException misfit(Cursor in, int offset) {
    return in.errorAt(offset, "the values do not fit the constant's shape");
  }

  private void readLists(Cursor in) {
    long[] seen = new long[sizes.size()];
    int axis = -1;
    do {
      if (axis >= 0 && in.peek() == ']') {
        if (seen[axis--] != sizes.get(axis + 1)) {
          throw misfit(in, in.offset());
        }
        in.expect(']');
        continue;
      }
      if (axis >= 0 && seen[axis]++ > 0) {
        in.expect(',');
      }
      boolean isList = in.peek() == '[';
      if ((axis >= 0 && seen[axis] > sizes.get(axis)) || isList == (axis == seen.length - 1)) {
        throw misfit(in, in.offset());
      } else if (in.take('[')) {
        seen[++axis] = 0;
      } else {
        readElement(in);
      }
    } while (axis >= 0);
  }

  private void readElement(Cursor in) {
    if (dtype == DataType.DT_STRING) {
      tensor.addStringVal(ByteString.copyFrom(in.string().buffer()));
    } else if (DataTypes.isComplex(dtype)) {
      in.expect('(');
      readNumber(in);
      in.expect(',');
      readNumber(in);
      in.expect(')');
    } else if (dtype == DataType.DT_BOOL && in.takeWord("true")) {
      append(1);
    } else if (dtype == DataType.DT_BOOL && in.takeWord("false")) {
      append(0);
    } else {
      readNumber(in);
    }
  }

  private void readNumber(Cursor in) {
    int start = in.offset();
    try {
      append(Numerals.bits(in.number(), type));
    } catch (NumberFormatException e) {
      throw in.errorAt(start, String.valueOf(e.getMessage()));
    }
  }

  private void append(long bits) {
    for (int index = 0; index < partWidth; index++) {
      content[filled++] = (byte) (bits >>> (Byte.SIZE * index));
    }
  }

  void setAll(long bits) {
    content = new byte[width];
    append(bits);
  }

  /**
   * Takes the little-endian bytes of all elements, or of one. Returns false if they are neither.
   */
  boolean setBytes(byte[] bytes) {
    content = bytes;
    if (dtype == DataType.DT_BOOL && bytes.length != count && bytes.length == (count + 7) / 8) {
      content = new byte[(int) count]; // MLIR packs these eight to a byte.
      for (int index = 0; index < count; index++) {
        content[index] = (byte) (bytes[index / 8] >> (index % 8) & 1);
      }
    } else if (dtype == DataType.DT_BOOL) {
      for (int index = 0; index < bytes.length; index++) {
        bytes[index] = (byte) (bytes[index] == 0 ? 0 : 1);
      }
    }
    return width > 0
        && content.length % width == 0
        && (content.length == width || content.length / width == count);
  }

  TensorProto build() {
    if (count == 0) {
      tensor.clearStringVal();
    } else if (dtype != DataType.DT_STRING && content.length == width) {
      addOnlyValue(
          ByteBuffer.wrap(Arrays.copyOf(content, 2 * Long.BYTES)).order(ByteOrder.LITTLE_ENDIAN));
    } else {
      tensor.setTensorContent(UnsafeByteOperations.unsafeWrap(content));
    }
    return tensor.build();
  }

  /** TensorFlow repeats the last value of a list that is too short. The bytes end in zeros. */
  private void addOnlyValue(ByteBuffer value) {
    switch (dtype) {
      case DT_FLOAT -> tensor.addFloatVal(value.getFloat());
      case DT_DOUBLE -> tensor.addDoubleVal(value.getDouble());
      case DT_COMPLEX64 -> tensor.addScomplexVal(value.getFloat()).addScomplexVal(value.getFloat());
      case DT_COMPLEX128 ->
          tensor.addDcomplexVal(value.getDouble()).addDcomplexVal(value.getDouble());
      case DT_HALF, DT_BFLOAT16 -> tensor.addHalfVal(value.getInt());
      case DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN -> tensor.setFloat8Val(ByteString.copyFrom(content));
      case DT_BOOL -> tensor.addBoolVal(value.get() != 0);
      case DT_INT64 -> tensor.addInt64Val(value.getLong());
      case DT_UINT64 -> tensor.addUint64Val(value.getLong());
      case DT_UINT32 -> tensor.addUint32Val(value.getInt());
      case DT_INT4 -> tensor.addIntVal(value.getInt() << 28 >> 28);
      case DT_INT8, DT_QINT8 -> tensor.addIntVal(value.get());
      case DT_INT16, DT_QINT16 -> tensor.addIntVal(value.getShort());
      default -> tensor.addIntVal(value.getInt());
    }
  }
}
