package dev.graphmill.io.keras;

import dev.graphmill.ops.FactTable;
import dev.graphmill.ops.HostEffect;
import dev.graphmill.ops.OpCatalogue;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Tells Keras's own classes and functions from anything else that a config may name. */
final class KerasNames {
  private static final Set<String> OWN =
      FactTable.rows(KerasNames.class, "keras-names.tsv").stream()
          .map(row -> row[0])
          .collect(Collectors.toUnmodifiableSet());

  /**
   * Not {@code keras.utils}, {@code keras.config} or {@code keras.saving}, which reach the host.
   */
  private static final Pattern OWN_MODULE =
      Pattern.compile(
          "(keras|tf_keras|tensorflow\\.(python\\.)?keras)(\\.src)?(\\.legacy)?"
              + "(\\.(layers|models|engine|activations|initializers|regularizers|constraints|optimizers?|optimizer_v2|losses|metrics"
              + "|ops|dtype_policies|mixed_precision|quantizers|applications|feature_column|trainers)[\\w.]*+)?");

  /** How Keras writes tuples, tensors and other plain values. */
  private static final Pattern PLAIN_VALUE =
      Pattern.compile(
          "__(tuple|tensor|keras_tensor|numpy|bytes|slice|ellipsis|typespec|passive_serialization)__"
              + "|TensorShape|TypeSpec|(Ragged|Sparse)?TensorSpec|InputSpec|(Ragged|Composite)Tensor|(Dynamic|Fixed)LossScale");

  private static final Pattern PURE_TENSORFLOW_FUNCTION =
      Pattern.compile(
          "(__operators__|math|nn|linalg|image|signal|strings|random|sparse|ragged|bitwise|dtypes|sets)\\.\\w+"
              + "|reduce_\\w+|clip_by_\\w+|(un)?stack|convert_to_tensor|zeros|ones|constant|tensordot|repeat|norm"
              + "|(boolean|sequence)_mask|eye|meshgrid|(arg)?sort|arg(max|min)|(mat)?mul|multiply|subtract|divide"
              + "|searchsorted|tensor_scatter_nd_\\w+|realdiv|identity_n");

  private KerasNames() {}

  static boolean isOwnModule(String module) {
    return OWN_MODULE.matcher(module).matches();
  }

  static boolean isOwn(String name) {
    // Keras 2 files some of its own optimizers under this prefix.
    return OWN.contains(name.replaceFirst("^Custom>", "")) || PLAIN_VALUE.matcher(name).matches();
  }

  /** Whether {@code tf.NAME}, which a TFOpLambda layer calls, only computes. */
  static boolean isPureFunction(String name) {
    String plain = name.replaceFirst("^compat\\.v[12]\\.", "");
    if (PURE_TENSORFLOW_FUNCTION.matcher(plain).matches()) {
      return true;
    }
    // Most other functions have the name of their op, as one_hot has that of OneHot.
    return isPureOp(
        Pattern.compile("(?:^|_)([a-z])")
            .matcher(plain)
            .replaceAll(word -> word.group(1).toUpperCase(Locale.ROOT)));
  }

  static boolean isPureOp(String op) {
    return OpCatalogue.named(op) != null && HostEffect.of(op) == null;
  }
}
