package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;
import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * The query, key and value projections of one tensor become one MatMul, bias and Transpose, and a
 * Split along the heads. That saves what each op costs to start, so it only pays for small weights.
 */
public final class MergeProjections implements BodyPass {
  /** At 768 by 2304 the merged product was no quicker for one row, and slower for eight. */
  static final int MOST_WEIGHTS = 1 << 19;

  private static final OpSet MAT_MUL = OpSet.of("MatMul");
  private static final PassInfo INFO =
      new PassInfo(
              "merge-projections",
              "Merges the query, key and value projections of a small attention layer.")
          .mayChange("Float results, by about 1e-4.")
          .tolerance(1e-4)
          .options(ErrorBudget.OPTION);

  /** What projections must have in common. */
  private record Kind(Output input, @Nullable Output target, Shape weights, List<Long> order) {}

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    Map<Kind, List<Projection>> siblings = new LinkedHashMap<>();
    for (int node : body.nodesWithOp(MAT_MUL)) {
      Projection found =
          body.useCount(body.inputNode(node, 0)) > 1 ? Projection.at(rewriter, node) : null;
      if (found != null) {
        Kind kind =
            new Kind(
                body.input(node, 0),
                found.target,
                rewriter.shapes().input(node, 1).shape(),
                found.order);
        siblings.computeIfAbsent(kind, unused -> new ArrayList<>()).add(found);
      }
    }
    siblings.forEach(
        (kind, group) -> {
          if (group.size() > 1 && kind.weights().elementCount() * group.size() > MOST_WEIGHTS) {
            rewriter.decline(group.get(0).nodes.get(0), "would-be-slower");
          } else if (group.size() > 1) {
            merge(rewriter, kind, group);
          }
        });
  }

  private static void merge(Rewriter rewriter, Kind kind, List<Projection> group) {
    int first = group.get(0).nodes.get(0);
    Edit edit = rewriter.edit(first);
    List<Tensor> weights = new ArrayList<>();
    for (Projection one : group) {
      int matMul = one.nodes.get(0);
      Tensor value = rewriter.constantInput(matMul, 1);
      if (value == null || !rewriter.isOnlyReadBy(rewriter.body().input(matMul, 1), matMul)) {
        rewriter.decline(first, "weights-shared");
        return;
      }
      weights.add(
          one.scale == 1
              ? value
              : requireNonNull(TensorMath.scaleChannels(value, new double[] {one.scale}, 1)));
      edit.regroups(one.last());
    }
    Shape shape = group.get(0).shape;
    long[] heads = {shape.dim(-2) * group.size(), shape.dim(-1)};
    double[] bias = group.stream().flatMapToDouble(one -> Arrays.stream(one.bias)).toArray();
    NodeBuilder build = new NodeBuilder(edit, first);
    Output all =
        build.add(
            real(
                "MatMul",
                kind.input(),
                build.constant(requireNonNull(TensorMath.concat(weights, 1)))));
    all =
        build.add(
            build.reshape(
                all, build.leadingSizes(requireNonNull(kind.target()), shape.rank() - 2, heads)));
    if (Arrays.stream(bias).anyMatch(value -> value != 0)) {
      all =
          build.add(
              real("AddV2", all, build.constant(Tensor.ofDoubles(DataType.DT_FLOAT, heads, bias))));
    }
    int headAxis = shape.rank() - 2;
    if (!kind.order().isEmpty()) {
      all =
          build.add(build.transpose(all, kind.order().stream().mapToLong(axis -> axis).toArray()));
      headAxis = kind.order().indexOf((long) headAxis);
    }
    int split =
        build
            .add(
                real("Split", build.scalar(DataType.DT_INT32, headAxis), all)
                    .attr("num_split", group.size()))
            .node();
    for (int port = 0; port < group.size(); port++) {
      Projection one = group.get(port);
      one.nodes.subList(0, one.nodes.size() - 1).forEach(edit::skip);
      edit.forward(one.last(), new Output(split, port));
    }
    edit.commit();
  }
}
