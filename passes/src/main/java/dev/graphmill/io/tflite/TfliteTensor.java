package dev.graphmill.io.tflite;

import dev.graphmill.io.Weight;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.ops.Types;
import dev.graphmill.wire.Span;
import java.util.List;

/**
 * A tensor of a TFLite model.
 *
 * @param shape with 1 for a size that the caller chooses
 * @param signature with -1 for such a size; empty if there is none
 */
record TfliteTensor(
    String name,
    String dtype,
    long[] shape,
    long[] signature,
    int buffer,
    TfliteScales quantization) {
  static final TfliteTensor ABSENT =
      new TfliteTensor("", "unknown", new long[] {0}, new long[0], 0, TfliteScales.NONE);

  private static final int SHAPE = 0;
  private static final int TYPE = 1;
  private static final int BUFFER = 2;
  private static final int NAME = 3;
  private static final int QUANTIZATION = 4;
  private static final int SHAPE_SIGNATURE = 7;

  /** By their codes. */
  private static final List<String> TYPES =
      List.of(
          ("float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 uint64"
                  + " resource variant uint32 uint16 int4 bfloat16")
              .split(" "));

  static TfliteTensor of(FlatTable tensor) {
    int type = tensor.int8(TYPE);

    long[] shape = tensor.integers(SHAPE);
    return new TfliteTensor(
        tensor.text(NAME),
        type >= 0 && type < TYPES.size() ? TYPES.get(type) : "unknown",
        shape,
        tensor.integers(SHAPE_SIGNATURE),
        tensor.int32(BUFFER),
        TfliteScales.of(tensor.table(QUANTIZATION)));
  }

  /** Scalars, shapes and axes are constants too, and no weights. */
  boolean isWeight(Span data) {
    return data.length() > 0
        && shape.length > 0
        && (quantization.isPresent() || dtype.contains("float"));
  }

  Weight read(Span data) {
    return new Weight(
        "",
        name,
        name,
        dtype,
        shape,
        data.length(),
        false,
        Weight.Values.of(Types.named(dtype), shape, data));
  }

  /** This tensor, with the values of one that has the same buffer. */
  Weight asWeight(Weight stored) {
    // The converter joins the names of the ops that it has fused.
    String layer = Weight.scopeOf(name.split(";", -1)[0]);
    return new Weight(layer, name, name, dtype, shape, stored.bytes(), false, stored.values());
  }

  long elements() {
    return Weight.elementsOf(shape);
  }

  /** Counted from the end if negative; 1 if there is no such axis. */
  long size(int axis) {
    int index = axis < 0 ? shape.length + axis : axis;
    return index >= 0 && index < shape.length ? Math.max(1, shape[index]) : 1;
  }

  LayeredModel.Port asPort(long index) {
    return new LayeredModel.Port(
        String.valueOf(index),
        name,
        LayeredModel.Port.typeOf(dtype, signature.length > 0 ? signature : shape));
  }
}
