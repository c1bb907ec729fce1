package dev.graphmill.passes.data;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Types;
import dev.graphmill.options.Option;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Exemption;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.TensorShapeProto;

/**
 * {@code ReduceDataset} becomes an iterator and a While loop that calls the reducing function, so
 * that the step can be compiled while iteration stays on the host.
 */
public final class DecomposeReduceDataset implements BodyPass {
  static final String COMPILE_ON = "_xla_compile_device_type";

  private static final Option<Boolean> UNMARKED =
      Option.flag(
          "decompose-reduce-dataset.unmarked",
          false,
          "Also rewrite nodes that are not marked for compilation.");
  private static final PassInfo INFO =
      new PassInfo("decompose-reduce-dataset", "Turns ReduceDataset into an explicit loop.")
          .options(UNMARKED);
  private static final OpSet REDUCE = OpSet.of("ReduceDataset");
  private static final TensorShapeProto ANY_SHAPE =
      TensorShapeProto.newBuilder().setUnknownRank(true).build();

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(REDUCE)) {
      Attrs attrs = body.attrs(node);
      GraphFunction step = body.graph().function(attrs.functionName("f"));
      int state = attrs.types("Tstate").size();
      int captured = attrs.types("Targuments").size();
      if (!attrs.value(COMPILE_ON).hasS() && !rewriter.options().get(UNMARKED)) {
        rewriter.decline(node, "unmarked");
      } else if (step == null) {
        rewriter.decline(node, "missing-function");
      } else if (!step.signature().getInputArgList().stream()
          .allMatch(arg -> Types.isKnown(arg.getType()) && !OpSignature.isList(arg))) {
        rewriter.decline(node, "generic-function");
      } else if (step.signature().getInputArgCount() <= state + captured
          || body.dataInputCount(node) != 1 + state + captured
          || body.outputCount(node) != state) {
        rewriter.decline(node, "malformed");
      } else {
        List<DataType> all =
            step.signature().getInputArgList().stream().map(OpDef.ArgDef::getType).toList();
        decompose(body, rewriter, node, all.subList(state, all.size() - captured));
      }
    }
  }

  private static void decompose(Body body, Rewriter rewriter, int node, List<DataType> element) {
    Attrs attrs = body.attrs(node);
    List<Output> inputs = body.dataInputs(node);
    Output dataset = inputs.get(0);
    AttrValue elementShapes = shapes(body.attrs(dataset.node()), element.size(), element.size());
    Edit edit = rewriter.edit(node).assuming(Exemption.ANNOTATIONS_ARE_HANDED_ON);
    ReduceLoop loop =
        new ReduceLoop(rewriter.graph(), edit, attrs, body.device(node), element, elementShapes);
    int state = attrs.types("Tstate").size();
    String host = body.device(dataset.node());

    NodeSpec anonymous =
        NodeSpec.of("AnonymousIteratorV3")
            .attr("output_types", AttrValues.types(element))
            .attr("output_shapes", elementShapes)
            .device(host);
    Output iterator = edit.add(node, "iterator", anonymous);
    NodeSpec make =
        NodeSpec.of("MakeIterator", dataset, iterator).controls(body.controlInputs(node));
    int started = edit.add(node, "start", make.device(host)).node();
    Output more =
        edit.add(node, "more", NodeSpec.constant(Tensor.scalar(DataType.DT_BOOL, 1)).device(host));

    List<Output> variables = new ArrayList<>(inputs.subList(1, inputs.size()));
    variables.addAll(state, List.of(more, iterator));
    NodeSpec spec =
        NodeSpec.of("While")
            .inputs(variables)
            .attr("T", AttrValues.types(loop.variableTypes()))
            .attr("cond", loop.addCondition())
            .attr("body", loop.addBody())
            // Without these, TensorFlow assumes that the state keeps its first shape.
            .attr("output_shapes", shapes(attrs, state, variables.size()))
            .attr(ReduceLoop.LOWER, AttrValues.of(true))
            .device("");
    if (edit.redefine(node, spec).addControl(node, started).commit()) {
      rewriter.markStateful();
    }
  }

  /** A node's {@code output_shapes} if there are as many as expected, padded with unknown ones. */
  private static AttrValue shapes(Attrs attrs, int expected, int total) {
    AttrValue.ListValue stated = attrs.value("output_shapes").getList();
    AttrValue.ListValue.Builder list =
        stated.getShapeCount() == expected ? stated.toBuilder() : AttrValue.ListValue.newBuilder();
    while (list.getShapeCount() < total) {
      list.addShape(ANY_SHAPE);
    }
    return AttrValue.newBuilder().setList(list).build();
  }
}
