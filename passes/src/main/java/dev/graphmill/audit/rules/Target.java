package dev.graphmill.audit.rules;

import dev.graphmill.audit.targets.TensorFlowRelease;
import dev.graphmill.options.Option;
import org.jspecify.annotations.Nullable;

/** Where a model is meant to run: a server, a converter, or a release of TensorFlow. */
record Target(String name, @Nullable TensorFlowRelease release) {
  private static final String NONE = "none";
  private static final String SERVING = "serving";
  private static final String RELEASE_PREFIX = "tf-";

  static final Option<Target> OPTION =
      Option.of(
          "audit.target",
          NONE,
          "none|serving|tflite|tfjs|onnx|tf-.*",
          "one of [none, serving, tflite, tfjs, onnx], or a release such as tf-2.15",
          "The server, the converter, or the release of TensorFlow, to check against.",
          Target::named);

  private static Target named(String name) {
    boolean isRelease = name.startsWith(RELEASE_PREFIX);
    return new Target(
        name, isRelease ? TensorFlowRelease.of(name.substring(RELEASE_PREFIX.length())) : null);
  }

  boolean isNone() {
    return name.equals(NONE);
  }

  boolean isServer() {
    return name.equals(SERVING);
  }

  /** Whether it has the op, for some types at least. */
  boolean lists(String op) {
    if (isServer()) {
      return StockServer.hasOp(op);
    }
    return release == null
        ? TargetSupport.of(name, op).equals(TargetSupport.YES)
        : release.op(op) != null;
  }
}
