package dev.graphmill.passes.freeze;

import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * What oneDNN needs of convolutions whose weights are placed. It prepares a constant filter once,
 * and has fast kernels for it. For any other filter it falls back on a matrix product, and on
 * processors without AVX-512 that applies a fused activation or sum one element at a time: ResNet50
 * then takes twice as long.
 */
final class Filters {
  private static final OpSet CONVOLUTIONS = OpSet.of("Conv2D", "Conv3D");
  private static final OpSet BIAS = OpSet.of("BiasAdd");
  private static final OpSet ADD = OpSet.of("Add", "AddV2");

  /**
   * A node costs a server about 14 kB, and a constant 11 times its size. So with this many bytes of
   * filters for each node that the passes removed, over half of that saving is left.
   */
  private static final long BYTES_PER_REMOVED_NODE = 512;

  private Filters() {}

  /**
   * The filters that are to stay constants. Small ones gain most for their size: they see more
   * pixels.
   */
  static Set<LargeWeight> worthKeeping(GraphRewriter graph, WeightSites sites, long removedNodes) {
    List<LargeWeight> filters =
        graph.graph().bodies().stream()
            .filter(body -> body.hasOp(CONVOLUTIONS))
            .flatMap(
                body -> {
                  Map<Integer, LargeWeight> own = sites.in(graph.of(body));
                  return Arrays.stream(body.nodesWithOp(CONVOLUTIONS))
                      .mapToObj(node -> own.get(body.inputNode(node, 1)));
                })
            .filter(Objects::nonNull)
            .filter(weight -> weight.decoder() == null)
            .distinct()
            .sorted(Comparator.comparingLong(weight -> weight.stored().byteSize()))
            .toList();
    Set<LargeWeight> kept = new HashSet<>();
    long room = removedNodes * BYTES_PER_REMOVED_NODE;
    for (LargeWeight filter : filters) {
      room -= filter.stored().byteSize();
      if (room >= 0) {
        kept.add(filter);
      }
    }
    return kept;
  }

  /**
   * Keeps TensorFlow from fusing more than a bias into a convolution whose filter is no constant.
   */
  static void keepUnfused(Rewriter rewriter) {
    Body body = rewriter.body();
    for (int convolution : body.nodesWithOp(CONVOLUTIONS)) {
      int bias =
          rewriter.hasSoleConsumer(convolution)
              ? body.useConsumer(body.firstUse(convolution))
              : Body.NONE;
      if (bias == Body.NONE
          || !(body.is(bias, BIAS) || body.is(bias, ADD))
          || rewriter.constantNode(body.input(convolution, 1)) != Body.NONE) {
        continue;
      }
      int rank = body.opName(convolution).equals("Conv2D") ? 4 : 5;
      boolean addsVector =
          body.is(bias, BIAS)
              || body.dataInputs(bias).stream().anyMatch(input -> isVector(rewriter, input, rank));
      if (addsVector && !rewriter.isProtected(bias) && !isUnfused(body, bias)) {
        NodeSpec fence =
            NodeSpec.identity(Output.of(bias), body.outputType(bias, 0)).attr(Barrier.KEEP, true);
        rewriter
            .unreviewed()
            .replaceUses(Output.of(bias), rewriter.unreviewed().add(bias, "unfused", fence));
      }
    }
  }

  private static boolean isUnfused(Body body, int bias) {
    return Arrays.stream(body.consumers(bias))
        .allMatch(reader -> body.attrs(reader).has(Barrier.KEEP));
  }

  private static boolean isVector(Rewriter rewriter, Output tensor, int mostRank) {
    Tensor value = rewriter.constantValue(tensor);
    return value != null
        && value.rank() > 0
        && value.rank() <= mostRank
        && value.dim(value.rank() - 1) == value.size();
  }
}
