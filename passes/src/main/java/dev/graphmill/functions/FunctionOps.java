package dev.graphmill.functions;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Rewriter;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NameAttrList;

/** What the passes over functions need to know of the ops in them. */
final class FunctionOps {
  /**
   * Ops that behave the same under another name, and whether or not two calls share one kernel.
   * Random ops, and tables that go by their node's name, do not.
   */
  static final OpSet RELOCATABLE =
      Ops.PURE.and(
          Ops.NO_OP,
          Ops.PARTITIONED_CALL,
          Ops.IF,
          Ops.CASE,
          Ops.WHILE,
          OpSet.of(
              "Assert",
              "CheckNumerics",
              "FakeParam",
              "ReadVariableOp",
              "ResourceGather",
              "ResourceGatherNd",
              "VariableShape",
              "AssignVariableOp",
              "AssignAddVariableOp",
              "AssignSubVariableOp",
              "LookupTableFindV2",
              "LookupTableSizeV2"));

  /** Function attributes that only record where the function came from. */
  static final Set<String> DESCRIPTIVE_ATTRS =
      Set.of(
          "_input_shapes",
          "_construction_context",
          "_original_func_name",
          "_disable_call_shape_inference");

  private FunctionOps() {}

  /** The functions that, with all that they call, hold only {@link #RELOCATABLE} ops. */
  static Set<GraphFunction> relocatable(CallGraph calls) {
    Set<GraphFunction> found = new HashSet<>();
    for (GraphFunction function : calls.calleesFirst()) {
      Body body = function.body();
      if (body.isRewritable()
          && found.containsAll(calls.callees(body))
          && Arrays.stream(body.nodes())
              .allMatch(node -> body.is(node, RELOCATABLE) || body.callee(node) != null)) {
        found.add(function);
      }
    }
    return found;
  }

  /** Points a node's op, and its function attributes, at another function of the same signature. */
  static void redirect(Rewriter rewriter, int node, String from, String to) {
    Body body = rewriter.body();
    if (body.opName(node).equals(from)) {
      rewriter.redefine(node, NodeSpec.copyOf(body, node).op(to).inputs(body.dataInputs(node)));
    }
    for (String name : body.attrs(node).names()) {
      AttrValue before = body.attrs(node).value(name);
      AttrValue after = redirect(before, from, to);
      if (!after.equals(before)) {
        rewriter.setAttr(node, name, after);
      }
    }
  }

  private static AttrValue redirect(AttrValue attr, String from, String to) {
    AttrValue.Builder changed = attr.toBuilder();
    List<NameAttrList.Builder> functions = List.of();
    if (attr.hasFunc()) {
      functions = List.of(changed.getFuncBuilder());
    } else if (attr.getList().getFuncCount() > 0) {
      functions = changed.getListBuilder().getFuncBuilderList();
    }
    for (NameAttrList.Builder function : functions) {
      function.setName(function.getName().equals(from) ? to : function.getName());
      Map.copyOf(function.getAttrMap())
          .forEach((key, inner) -> function.putAttr(key, redirect(inner, from, to)));
    }
    return changed.build();
  }
}
