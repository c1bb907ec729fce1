package dev.graphmill.verify;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_AllocateTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_Dim;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NumDims;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_StringCopy;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_StringGetDataPointer;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_StringGetSize;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_StringInit;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorByteSize;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorData;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorType;

import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Loader;
import org.tensorflow.internal.c_api.TF_TString;
import org.tensorflow.internal.c_api.TF_Tensor;
import org.tensorflow.proto.DataType;

/** Copies tensors to and from TensorFlow's memory. */
final class NativeTensors {
  private NativeTensors() {}

  /** The caller deletes the result. */
  static TF_Tensor toNative(Tensor tensor) {
    boolean text = tensor.dtype() == DataType.DT_STRING;
    long bytes = text ? (long) tensor.size() * Loader.sizeof(TF_TString.class) : tensor.byteSize();
    TF_Tensor result =
        TF_AllocateTensor(tensor.dtype().getNumber(), tensor.shape(), tensor.rank(), bytes);
    if (text) {
      for (int index = 0; index < tensor.size(); index++) {
        TF_TString slot = new TF_TString(TF_TensorData(result)).position(index);
        byte[] value = tensor.getString(index);
        TF_StringInit(slot);
        try (BytePointer source = new BytePointer(value.length + 1L)) {
          TF_StringCopy(slot, source.put(value), value.length);
        }
      }
    } else if (bytes > 0) {
      new BytePointer(TF_TensorData(result)).capacity(bytes).asByteBuffer().put(tensor.bytes());
    }
    return result;
  }

  static Tensor fromNative(TF_Tensor tensor) {
    DataType dtype = DataType.forNumber(TF_TensorType(tensor));
    long[] shape = new long[TF_NumDims(tensor)];
    Arrays.setAll(shape, axis -> TF_Dim(tensor, axis));
    if (dtype != DataType.DT_STRING) {
      byte[] data = read(new BytePointer(TF_TensorData(tensor)), TF_TensorByteSize(tensor));
      return Tensor.wrap(dtype, shape, data, 0);
    }
    byte[][] strings = new byte[Math.toIntExact(Tensor.elementCount(shape))][];
    for (int index = 0; index < strings.length; index++) {
      TF_TString slot = new TF_TString(TF_TensorData(tensor)).position(index);
      strings[index] = read(TF_StringGetDataPointer(slot), TF_StringGetSize(slot));
    }
    return Tensor.ofStrings(shape, strings);
  }

  private static byte[] read(BytePointer source, long length) {
    byte[] data = new byte[Math.toIntExact(length)];
    if (length > 0) {
      source.get(data);
    }
    return data;
  }
}
