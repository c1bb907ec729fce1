package dev.graphmill.rewrite.safety;

import dev.graphmill.graph.Attrs;

/** What an edit has to know of the attributes whose names start with an underscore. */
public final class Annotations {
  /** Names the gradient function that replaces that of the node's op. */
  public static final String GRADIENT = "_gradient_op_type";

  public static final String TPU_CLUSTER = "_tpu_replicate";

  private Annotations() {}

  static boolean hasCustomGradient(Attrs attrs) {
    return attrs.hasAnnotationsBesidesColocation() && attrs.has(GRADIENT);
  }

  /** Whether the node has one that is neither a mere hint nor handed on to its replacement. */
  static boolean wouldBeLost(Attrs attrs) {
    return attrs.hasAnnotationsBesidesColocation()
        && attrs.entries().stream()
            .anyMatch(
                entry ->
                    entry.isAnnotation()
                        && !entry.isHint()
                        && !entry.key().equals(Attrs.COLOCATION)
                        && !entry.key().equals(TPU_CLUSTER));
  }

  static boolean inOneCluster(Attrs one, Attrs other) {
    return one.raw(TPU_CLUSTER).equals(other.raw(TPU_CLUSTER));
  }
}
