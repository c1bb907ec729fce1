package dev.graphmill.passes.functions;

import static dev.graphmill.testing.PassAssert.assertPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.GraphDef;

class MergeEqualFunctionsTest {
  private static final String CALLS =
      "x = Placeholder(); a = PartitionedCall(x, f=f); y = PartitionedCall(a, f=g)";

  private static PassAssert on(String graph) {
    return assertPass(new MergeEqualFunctions()).on(graph).fetching("y");
  }

  @Test
  void namesDoNotCount() {
    Graph after =
        on("def f(a: float) { b = Neg(a); return b }; def g(p: float) { q = Neg(p); return q }; "
                + CALLS)
            .result();
    assertThat(after.top().callee(after.top().find("y")).name()).isEqualTo("f");
  }

  @Test
  void orderOfArgumentsCounts() {
    on("def f(a: float, c: float) { b = Sub(a, c); return b }; def g(a: float, c: float) { b = Sub(c, a); return b }; x = Placeholder(); a = f(x, 1.0); y = g(a, 1.0)")
        .changesNothing();
  }

  @Test
  void randomStreamsStayApart() {
    on("def f(a: float) { b = RandomUniform([1], seed=1); return b }; def g(a: float) { b = RandomUniform([1], seed=1); return b }; "
            + CALLS)
        .changesNothing();
  }

  @Test
  void loopsKeepTheirOwnFunctionsForGradients() {
    on("""
        def c(i: int32) { t = Less(i, 2); return t }; def d(i: int32) { t = Less(i, 2); return t }
        def f(i: int32) { j = AddV2(i, 1); return j }; def g(i: int32) { j = AddV2(i, 1); return j }
        a = While(0, cond=c, body=f); y = While(a, cond=d, body=g)
        """)
        .changesNothing();
  }

  @Test
  void namesThatPythonGaveToArgumentsDoNotCount() {
    GraphDef.Builder graph =
        GraphText.parse(
            "def f(a: float) { b = Neg(a); return b }; def g(a: float) { b = Neg(a); return b }; "
                + CALLS)
            .toBuilder();
    for (FunctionDef.Builder function : graph.getLibraryBuilder().getFunctionBuilderList()) {
      AttrValue name = AttrValues.of(function.getSignature().getName());
      function.putArgAttr(
          0, FunctionDef.ArgAttrs.newBuilder().putAttr("_user_specified_name", name).build());
    }
    Body after =
        assertPass(new MergeEqualFunctions()).on(graph.build()).fetching("y").result().top();
    assertThat(after.callee(after.find("y")).name()).isEqualTo("f");
  }
}
