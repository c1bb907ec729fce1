package dev.graphmill.io;

import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorDigest;
import dev.graphmill.wire.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * One weight of a model of any format.
 *
 * @param layer the layer that it belongs to; empty if the file does not say
 * @param key its place in the model, which stays the same when Keras numbers the layers otherwise
 * @param dtype as the tables spell it
 * @param copy whether it only repeats another, so that it is no parameter
 */
public record Weight(
    String layer,
    String name,
    String key,
    String dtype,
    long[] shape,
    long bytes,
    boolean copy,
    Values values) {
  /** A weight's values. Both methods give null if the file does not hold them in a plain form. */
  public interface Values {
    @Nullable Tensor read();

    @Nullable TensorDigest digest();

    /** For values that are in memory already. */
    static Values of(@Nullable Tensor value, @Nullable TensorDigest digest) {
      return new Values() {
        @Override
        public @Nullable Tensor read() {
          return value;
        }

        @Override
        public @Nullable TensorDigest digest() {
          return digest;
        }
      };
    }

    /** From little-endian bytes, which may be packed or sparse and then only have a hash. */
    static Values of(DataType type, long[] shape, Span bytes) {
      int width = DataTypes.width(type);
      if (width <= 0 || (double) width * elementsOf(shape) != bytes.length()) {
        return of(null, new TensorDigest(TensorDigest.hashOf(bytes.buffer()), 0));
      }
      Tensor value = Tensor.wrap(type, shape, bytes.data(), bytes.start());
      return of(value, TensorDigest.of(value));
    }
  }

  /** Stops at the largest long, since a damaged file may claim any shape. */
  public static long elementsOf(long[] shape) {
    double elements = 1;
    for (long size : shape) {
      elements *= Math.max(0, size);
    }
    return (long) elements;
  }

  /** The part of a name such as {@code dense/kernel} before its last slash. */
  public static String scopeOf(String name) {
    return name.substring(0, Math.max(0, name.lastIndexOf('/')));
  }

  /** What Keras's {@code count_params} gives for these weights. */
  public static long parameters(List<Weight> weights) {
    return (long)
        weights.stream().filter(weight -> !weight.copy).mapToDouble(Weight::elements).sum();
  }

  public long elements() {
    return elementsOf(shape);
  }

  public @Nullable String hash() {
    TensorDigest digest = values.digest();
    return digest == null ? null : digest.hash();
  }

  public Weight asCopy() {
    return new Weight(layer, name, key, dtype, shape, bytes, true, values);
  }
}
