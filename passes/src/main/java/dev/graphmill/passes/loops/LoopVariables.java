package dev.graphmill.passes.loops;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.rewrite.Rewriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.TensorShapeProto;

/** Gives a While more float variables, which every round hands on as it got them. */
final class LoopVariables {
  private static final TensorShapeProto ANY_SHAPE =
      TensorShapeProto.newBuilder().setUnknownRank(true).build();

  private LoopVariables() {}

  /**
   * The loop gets copies of its functions. Returns the new step, whose nodes have their old names.
   */
  static Body append(Loop loop, List<Output> values) {
    Attrs attrs = loop.caller.attrs(loop.node);
    GraphFunction step = widened(loop.inside, values.size(), true);
    GraphFunction test = widened(loop.condition, values.size(), false);
    List<DataType> types = new ArrayList<>(attrs.types("T"));
    types.addAll(Collections.nCopies(values.size(), DataType.DT_FLOAT));
    NodeSpec spec =
        NodeSpec.copyOf(loop.caller, loop.node)
            .without(Attrs.OUTPUT_SHAPES)
            .inputs(loop.caller.dataInputs(loop.node))
            .inputs(values)
            .attr("T", AttrValues.types(types))
            .attr("body", AttrValues.function(step.name()))
            .attr("cond", AttrValues.function(test.name()));
    if (attrs.value("output_shapes").getList().getShapeCount() > 0) {
      spec.attr("output_shapes", withMoreShapes(attrs.value("output_shapes"), values.size()));
    }
    loop.outside.unreviewed().redefine(loop.node, spec);
    return step.body();
  }

  private static GraphFunction widened(Rewriter rewriter, int count, boolean returned) {
    GraphFunction old = requireNonNull(rewriter.body().function());
    FunctionDef.Builder copy = old.toProto().toBuilder();
    OpDef.Builder signature =
        copy.getSignatureBuilder().setName(rewriter.graph().freshFunctionName(old.name()));
    Set<String> taken = new HashSet<>(copy.getRetMap().keySet());
    for (int number = 0, added = 0; added < count; number++) {
      String name = "invariant_" + number;
      if (rewriter.body().find(name) == Body.NONE && !taken.contains(name + "_out")) {
        signature.addInputArgBuilder().setName(name).setType(DataType.DT_FLOAT);
        if (returned) {
          signature.addOutputArgBuilder().setName(name + "_out").setType(DataType.DT_FLOAT);
          copy.putRet(name + "_out", name);
        }
        added++;
      }
    }
    if (copy.containsAttr("_input_shapes")) {
      copy.putAttr("_input_shapes", withMoreShapes(copy.getAttrOrThrow("_input_shapes"), count));
    }
    return rewriter.graph().addFunction(copy.build());
  }

  private static AttrValue withMoreShapes(AttrValue shapes, int count) {
    return shapes.toBuilder()
        .setList(shapes.getList().toBuilder().addAllShape(Collections.nCopies(count, ANY_SHAPE)))
        .build();
  }
}
