package dev.graphmill.passes.loops;

import static dev.graphmill.rewrite.NodePattern.any;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.rewrite.Capture;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.tensor.Tensor;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * {@code TensorListStack(TensorListFromTensor(x))} becomes x. A loop that has been fused leaves
 * that behind.
 */
public final class CancelLists extends PatternPass {
  private static final Capture LIST = new Capture();
  private static final Capture X = new Capture();

  public CancelLists() {
    super(
        new PassInfo(
                "cancel-lists",
                "Removes a TensorList that only unstacks a tensor and stacks it again.")
            .mayChange(
                "An empty sequence gives an empty result, where TensorFlow refused to stack it."),
        op("TensorListStack")
            .input(0, op("TensorListFromTensor").as(LIST).input(0, any().as(X)))
            .becomes(CancelLists::cancel));
  }

  private static void cancel(Match match, Edit edit) {
    int stack = match.root();
    long[] sizes = match.rewriter().sizesOf(match.tensor(X));
    long length = match.body().attrs(stack).integer("num_elements");
    boolean fits =
        sizes != null
            && sizes.length > 0
            && (length == -1 || length == sizes[0])
            && match.body().outputType(match.tensor(X)) == match.body().outputType(stack, 0)
            && describesItems(match.rewriter().constantInput(stack, 1), sizes)
            && describesItems(match.rewriter().constantInput(match.node(LIST), 1), sizes);
    if (fits) {
      edit.skip(match.node(LIST)).forward(stack, match.tensor(X));
    } else {
      edit.refuse("unknown-shape");
    }
  }

  /** Both ops check the items against a shape, and must not fail on it. */
  private static boolean describesItems(@Nullable Tensor shape, long[] sizes) {
    if (shape == null || shape.rank() == 0) {
      return shape != null && shape.getLong(0) == -1;
    }
    return shape.size() == sizes.length - 1
        && IntStream.range(0, shape.size())
            .allMatch(axis -> shape.getLong(axis) == -1 || shape.getLong(axis) == sizes[axis + 1]);
  }
}
