package dev.graphmill.facts.weights;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.AttrsKey;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorDigest;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the audit and its tables need of a Const's values, which are read once for them all. */
public record ConstantDigest(TensorDigest values, long elements, long bytes) {
  /** A constant may leave out repeats of its last value, and so claim any size. */
  private static final int MOST_EXPANSION = 64;

  private static final AttrsKey<Optional<ConstantDigest>> KEY = AttrsKey.besidesAnnotations();

  /** Null if {@link #read} is. */
  public static @Nullable ConstantDigest of(Attrs constant) {
    return constant.remember(KEY, ConstantDigest::digest).orElse(null);
  }

  /** Null if the values do not decode, or a short list stands for too many of them. */
  static @Nullable Tensor read(Attrs constant) {
    return constant.tensor(
        "value", (1 << 20) + (long) MOST_EXPANSION * constant.tensorBytes("value").length());
  }

  private static Optional<ConstantDigest> digest(Attrs constant) {
    Tensor value = read(constant);
    return value == null
        ? Optional.empty()
        : Optional.of(new ConstantDigest(TensorDigest.of(value), value.size(), value.byteSize()));
  }
}
