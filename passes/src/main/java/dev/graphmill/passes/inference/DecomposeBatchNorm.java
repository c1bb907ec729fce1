package dev.graphmill.passes.inference;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.tensorflow.proto.DataType;

/** An inference batch norm becomes {@code x * m + (offset - mean * m)}, in plain ops. */
public final class DecomposeBatchNorm implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
              "decompose-batch-norm", "Rewrites an inference batch norm as plain arithmetic ops.")
          .mayChange("Float results, by about 1e-5; by 1e-2 in 16-bit types.")
          .tolerance(1e-2)
          .options(ErrorBudget.OPTION);

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(Ops.FUSED_BATCH_NORM)) {
      String obstacle = BatchNorms.obstacle(rewriter, node);
      if (obstacle == null) {
        new Formula(rewriter, node).build();
      } else {
        rewriter.decline(node, obstacle);
      }
    }
  }

  private static final class Formula {
    private final Rewriter rewriter;
    private final Edit edit;
    private final int norm;
    private final Attrs attrs;
    private final List<Output> inputs;
    private final int[] controls;
    private final DataType type;

    Formula(Rewriter rewriter, int norm) {
      this.rewriter = rewriter;
      this.edit = rewriter.edit(norm);
      this.norm = norm;
      attrs = rewriter.body().attrs(norm);
      inputs = rewriter.body().dataInputs(norm);
      controls = rewriter.body().controlInputs(norm);
      type = attrs.type(attrs.has("U") ? "U" : "T");
    }

    void build() {
      if (attrs.type("T") == DataType.DT_FLOAT) {
        edit.regroups(norm, scaledMeans());
      }
      Output epsilon =
          edit.addConstant(norm, "epsilon", Tensor.scalar(type, attrs.real("epsilon")));
      Output scale =
          add(
              "scale",
              "Mul",
              inputs.get(1),
              add("rsqrt", "Rsqrt", add("variance", "AddV2", inputs.get(4), epsilon)));
      Output shift = add("shift", "Sub", inputs.get(2), add("mean", "Mul", inputs.get(3), scale));
      String format = attrs.string("data_format");
      if (format.startsWith("NC")) {
        long[] sizes =
            LongStream.range(1, format.length()).map(axis -> axis == 1 ? -1 : 1).toArray();
        Output target =
            edit.addConstant(
                norm, "shape", Tensor.ofLongs(DataType.DT_INT32, new long[] {sizes.length}, sizes));
        scale = add("channel_scale", "Reshape", scale, target);
        shift = add("channel_shift", "Reshape", shift, target);
      }
      DataType outer = attrs.type("T");
      Output x =
          outer == type
              ? inputs.get(0)
              : edit.add(norm, "widened", cast(inputs.get(0), outer, type).controls(controls));
      NodeSpec sum = NodeSpec.of("AddV2", add("scaled", "Mul", x, scale), shift).attr("T", type);
      edit.redefine(norm, outer == type ? sum : cast(edit.add(norm, "shifted", sum), type, outer))
          .commit();
    }

    /** The terms that now cancel after they are rounded; none if they are not constant. */
    private double[] scaledMeans() {
      Tensor gamma = rewriter.constantInput(norm, 1);
      Tensor mean = rewriter.constantInput(norm, 3);
      Tensor variance = rewriter.constantInput(norm, 4);
      if (gamma == null || mean == null || variance == null) {
        return new double[0];
      }
      double epsilon = attrs.real("epsilon");
      double[] terms = new double[Math.min(gamma.size(), Math.min(mean.size(), variance.size()))];
      Arrays.setAll(
          terms,
          at ->
              mean.getDouble(at)
                  * gamma.getDouble(at)
                  / Math.sqrt(variance.getDouble(at) + epsilon));
      return terms;
    }

    /** A node that reads a variable by reference must wait as the batch norm did. */
    private Output add(String role, String op, Output... operands) {
      NodeSpec spec = NodeSpec.of(op, operands).attr("T", type);
      if (Arrays.stream(operands).filter(inputs::contains).anyMatch(rewriter::mayBeOverwritten)) {
        spec.controls(controls);
      }
      return edit.add(norm, role, spec);
    }

    private static NodeSpec cast(Output value, DataType from, DataType to) {
      return NodeSpec.of("Cast", value).attr("SrcT", from).attr("DstT", to);
    }
  }
}
