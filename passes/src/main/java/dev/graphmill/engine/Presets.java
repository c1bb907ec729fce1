package dev.graphmill.engine;

import dev.graphmill.passes.cleanup.BypassNoOpNodes;
import dev.graphmill.passes.cleanup.FoldIdentity;
import dev.graphmill.passes.cleanup.MergeEqualNodes;
import dev.graphmill.passes.cleanup.PruneControlEdges;
import dev.graphmill.passes.cleanup.PruneDeadNodes;
import dev.graphmill.passes.cleanup.PruneFunctions;
import dev.graphmill.passes.cleanup.ReleaseFrozenReads;
import dev.graphmill.passes.data.DecomposeReduceDataset;
import dev.graphmill.passes.data.FuseMapBatch;
import dev.graphmill.passes.features.JoinPartitions;
import dev.graphmill.passes.features.MergeSparseLookups;
import dev.graphmill.passes.fold.FoldConstants;
import dev.graphmill.passes.fold.FoldInexactConstants;
import dev.graphmill.passes.fold.FoldReshapeTargets;
import dev.graphmill.passes.fold.FoldShapes;
import dev.graphmill.passes.fold.FoldSwitches;
import dev.graphmill.passes.freeze.FreezeVariables;
import dev.graphmill.passes.freeze.PlaceWeights;
import dev.graphmill.passes.functions.FoldConditionals;
import dev.graphmill.passes.functions.InlineCalls;
import dev.graphmill.passes.functions.MergeEqualFunctions;
import dev.graphmill.passes.functions.MergeSignatures;
import dev.graphmill.passes.functions.PruneLoopVariables;
import dev.graphmill.passes.inference.FoldBatchNorm;
import dev.graphmill.passes.inference.FoldHalfBatchNorm;
import dev.graphmill.passes.inference.FoldInputScales;
import dev.graphmill.passes.inference.FoldOutputScales;
import dev.graphmill.passes.inference.FoldPadding;
import dev.graphmill.passes.inference.RemoveTrainingNodes;
import dev.graphmill.passes.loops.CancelLists;
import dev.graphmill.passes.loops.FuseLstm;
import dev.graphmill.passes.loops.HoistInvariants;
import dev.graphmill.passes.loops.HoistProjections;
import dev.graphmill.passes.loops.MergeLoopVariables;
import dev.graphmill.passes.loops.SinkLoopConstants;
import dev.graphmill.passes.loops.SkipMaskedRounds;
import dev.graphmill.passes.loops.UnrollLoops;
import dev.graphmill.passes.mend.ConvertCudnnRnn;
import dev.graphmill.passes.mend.ConvertToNhwc;
import dev.graphmill.passes.mend.InitializeTables;
import dev.graphmill.passes.quantize.QuantizeWeights;
import dev.graphmill.passes.serve.ChooseCpuFunctions;
import dev.graphmill.passes.serve.FactorGelu;
import dev.graphmill.passes.serve.FlattenDense;
import dev.graphmill.passes.serve.HoistSlices;
import dev.graphmill.passes.serve.MergeLookups;
import dev.graphmill.passes.serve.MergeProjections;
import dev.graphmill.passes.serve.MergeSlices;
import dev.graphmill.passes.serve.NarrowAttention;
import dev.graphmill.passes.serve.PadProducts;
import dev.graphmill.passes.serve.PruneGradients;
import dev.graphmill.passes.serve.ShortenShapeReads;
import dev.graphmill.passes.serve.SimplifyAttention;
import dev.graphmill.passes.serve.SimplifyGelu;
import dev.graphmill.passes.serve.SimplifyLayerNorm;
import dev.graphmill.passes.serve.SwapProducts;
import dev.graphmill.passes.simplify.MergeLayoutOps;
import dev.graphmill.passes.simplify.RemoveTrivialOps;
import dev.graphmill.passes.simplify.SimplifyArithmetic;
import dev.graphmill.passes.tpu.PropagateTpuDevices;
import dev.graphmill.passes.tpu.PruneTpuIdentity;
import dev.graphmill.passes.tpu.SpaceToDepth;
import dev.graphmill.passes.xla.CloneConstants;
import dev.graphmill.passes.xla.Decluster;
import dev.graphmill.passes.xla.MarkForCompilation;
import dev.graphmill.passes.xla.RewriteSlices;
import dev.graphmill.passes.xla.ScopeStages;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.driver.PassManager;
import dev.graphmill.rewrite.driver.Stage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The pipelines that {@code --passes} knows by name. */
public final class Presets {
  private static final List<Pass> UNWRAP =
      passes(PruneDeadNodes.class, PruneFunctions.class, InlineCalls.class);
  private static final List<Pass> UNCLUTTER =
      passes(
          ReleaseFrozenReads.class,
          PruneControlEdges.class,
          BypassNoOpNodes.class,
          FoldSwitches.class,
          FoldConditionals.class,
          FoldIdentity.class);

  /** These share one worklist with the two passes before them. */
  private static final List<Pass> SIMPLIFY =
      passes(
          FoldShapes.class,
          FoldReshapeTargets.class,
          RemoveTrivialOps.class,
          MergeLayoutOps.class,
          SimplifyArithmetic.class,
          PruneDeadNodes.class);

  private static final List<Pass> FOLD_INTO_WEIGHTS =
      passes(
          FoldBatchNorm.class,
          FoldHalfBatchNorm.class,
          FoldOutputScales.class,
          FoldInputScales.class,
          FoldPadding.class,
          PruneDeadNodes.class);
  private static final List<Pass> SHARE =
      passes(MergeEqualNodes.class, PruneLoopVariables.class, MergeEqualFunctions.class);

  private static final Preset DEFAULT =
      new Preset(
          "default",
          "Cleans up the graph without changing any result or reordering float arithmetic.",
          null,
          List.of(
              repeated(List.of(UNWRAP, UNCLUTTER, passes(FoldConstants.class), SIMPLIFY, SHARE))));

  /**
   * Scales are folded before equal constants merge, since weights that are shared cannot be scaled.
   */
  private static final Preset INFERENCE =
      new Preset(
          "inference",
          "As `default`, and also folds batch norms and scales into weights, within about"
              + " 1e-4, and drops training and debug nodes.",
          DEFAULT,
          List.of(
              repeated(
                  List.of(
                      UNWRAP,
                      passes(RemoveTrainingNodes.class, SinkLoopConstants.class),
                      UNCLUTTER,
                      passes(FoldInexactConstants.class),
                      SIMPLIFY,
                      FOLD_INTO_WEIGHTS,
                      SHARE))));

  /**
   * An LSTM is recognised before projections are hoisted, and attention before its dense layers are
   * flat. Layouts come last, since they would hide weights from the folds.
   */
  private static final Preset SERVE =
      new Preset(
          "serve",
          "Freezes, runs `inference`, restructures for a TensorFlow server on a CPU, and stores each weight where it costs least.",
          INFERENCE,
          List.of(
              new Stage(
                  List.of(
                      new FreezeVariables(true),
                      Passes.of(PruneDeadNodes.class),
                      Passes.of(PruneFunctions.class),
                      Passes.of(ChooseCpuFunctions.class)),
                  false),
              INFERENCE.repeatedWith(
                  passes(
                      MergeSignatures.class,
                      PruneGradients.class,
                      ShortenShapeReads.class,
                      FuseLstm.class,
                      SkipMaskedRounds.class,
                      CancelLists.class,
                      SimplifyAttention.class)),
              INFERENCE.repeatedWith(
                  passes(
                      ShortenShapeReads.class,
                      MergeLoopVariables.class,
                      SkipMaskedRounds.class,
                      HoistProjections.class,
                      HoistInvariants.class,
                      UnrollLoops.class,
                      FlattenDense.class,
                      MergeSlices.class,
                      SimplifyLayerNorm.class,
                      SimplifyGelu.class,
                      FactorGelu.class,
                      MergeLookups.class,
                      JoinPartitions.class)),
              INFERENCE.repeatedWith(
                  passes(
                      ShortenShapeReads.class,
                      MergeProjections.class,
                      SimplifyAttention.class,
                      MergeSparseLookups.class,
                      HoistSlices.class,
                      NarrowAttention.class)),
              INFERENCE.repeatedWith(passes(SwapProducts.class, PadProducts.class))));

  private static final List<Preset> ALL =
      List.of(
          new Preset("none", "Changes nothing.", null, List.of()),
          DEFAULT,
          INFERENCE,
          SERVE,
          once(
              "xla",
              "Writes the XLA clusters that TensorFlow's auto-clustering would.",
              passes(
                  CloneConstants.class,
                  ScopeStages.class,
                  MarkForCompilation.class,
                  RewriteSlices.class,
                  Decluster.class)),
          INFERENCE.then(
              "compress",
              "As `inference`, and also stores weights as int8, with a scale for each channel.",
              List.of(new QuantizeWeights(true))),
          once(
              "mend",
              "Repairs faults that stop a model from running on a CPU server.",
              passes(InitializeTables.class, ConvertCudnnRnn.class, ConvertToNhwc.class)),
          once(
              "data",
              "Rewrites tf.data input pipelines.",
              passes(FuseMapBatch.class, DecomposeReduceDataset.class)),
          once(
              "tpu",
              "Prepares a graph and its input for a TPU.",
              passes(PruneTpuIdentity.class, SpaceToDepth.class, PropagateTpuDevices.class)));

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
    if (new PassManager(stages).passes().stream().anyMatch(FreezeVariables.class::isInstance)) {
      stages.add(Stage.once(Passes.of(PlaceWeights.class)));
    }
    return stages;
  }

  @SafeVarargs
  private static List<Pass> passes(Class<? extends Pass>... types) {
    return Arrays.stream(types).map(Passes::of).toList();
  }

  private static Stage repeated(List<List<Pass>> groups) {
    return new Stage(groups.stream().flatMap(List::stream).toList(), true);
  }

  private static Preset once(String name, String summary, List<Pass> passes) {
    return new Preset(name, summary, null, List.of(new Stage(passes, false)));
  }
}
