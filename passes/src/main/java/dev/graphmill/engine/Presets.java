package dev.graphmill.engine;

import dev.graphmill.rewrite.Stage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The pipelines that {@code --passes} knows by name. */
public final class Presets {
  private static final String UNWRAP = "prune-dead-nodes prune-functions inline-calls";
  private static final String UNCLUTTER =
      "release-frozen-reads prune-control-edges bypass-noop-nodes fold-identity";
  private static final String SIMPLIFY =
      "fold-switches fold-conditionals fold-shapes fold-reshape-targets remove-no-ops merge-layout-ops"
          + " simplify-arithmetic prune-dead-nodes";
  private static final String SHARE =
      "merge-equal-nodes prune-loop-variables merge-equal-functions";

  private static final Stage DEFAULT =
      repeated(UNWRAP, UNCLUTTER, "fold-constants", SIMPLIFY, SHARE);

  /** Weights are scaled before equal constants merge, which could make them shared. */
  private static final Stage INFERENCE =
      repeated(
          UNWRAP,
          "remove-training-nodes",
          UNCLUTTER,
          "fold-inexact-constants",
          SIMPLIFY,
          "fold-batch-norm fold-output-scales fold-input-scales fold-padding prune-dead-nodes",
          SHARE);

  private static final List<Preset> ALL =
      List.of(
          new Preset("none", "Runs nothing.", List.of()),
          new Preset(
              "default",
              "Keeps every result, without regrouping float arithmetic.",
              List.of(DEFAULT)),
          new Preset(
              "inference",
              "Also folds into weights, within about 1e-4, and drops training and debug nodes.",
              List.of(INFERENCE)),
          new Preset(
              "xla",
              "Writes the XLA clusters that TensorFlow's auto-clustering would.",
              List.of(
                  once(
                      "xla-clone-constants",
                      "xla-scope-stages",
                      "xla-mark",
                      "xla-rewrite-slices",
                      "xla-decluster"))),
          new Preset(
              "compress",
              "Runs `inference`, then stores weights as int8.",
              List.of(INFERENCE, once("quantize-weights"))),
          new Preset(
              "data",
              "Rewrites tf.data input pipelines.",
              List.of(once("fuse-map-batch", "decompose-reduce-dataset"))),
          new Preset(
              "tpu",
              "Prepares a graph and its input for a TPU.",
              List.of(once("prune-tpu-identity", "space-to-depth", "propagate-tpu-devices"))));

  private Presets() {}

  public static List<Preset> all() {
    return ALL;
  }

  /** The stages of a list of pass and preset names, joined by commas. */
  public static List<Stage> stagesOf(String names) {
    List<Stage> stages = new ArrayList<>();
    for (String given : names.split(",", -1)) {
      String name = given.strip();
      stages.addAll(
          ALL.stream()
              .filter(preset -> preset.name().equals(name))
              .findFirst()
              .map(Preset::stages)
              .orElseGet(() -> List.of(Stage.once(Passes.named(name)))));
    }
    return stages;
  }

  /** Each group is pass names, separated by spaces. */
  private static Stage repeated(String... groups) {
    return new Stage(
        Arrays.stream(String.join(" ", groups).split(" ", -1)).map(Passes::named).toList(), true);
  }

  private static Stage once(String... passes) {
    return new Stage(Arrays.stream(passes).map(Passes::named).toList(), false);
  }
}
