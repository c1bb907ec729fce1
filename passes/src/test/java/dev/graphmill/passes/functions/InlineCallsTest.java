package dev.graphmill.passes.functions;

import static dev.graphmill.testing.PassAssert.assertPass;
import static dev.graphmill.testing.PassAssert.assertPasses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Body;
import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;

class InlineCallsTest {
  private static final String F =
      "def f(a: float) { b = Neg(a); c = Abs(b); return c }; x = Placeholder(); ";

  private static PassAssert on(String graph) {
    return assertPass(new InlineCalls()).on(graph).fetching("y");
  }

  @Test
  void onlyCallIsInlined() {
    assertPasses("inline-calls,prune-functions")
        .on(F + "y = PartitionedCall(x, f=f)")
        .fetching("y")
        .produces("x = Placeholder(); b = Neg(x); c = Abs(b); y = Identity(c)");
  }

  @Test
  void functionWithTwoCallersStays() {
    on(F + "a = PartitionedCall(x, f=f); y = PartitionedCall(a, f=f)").changesNothing();
  }

  @Test
  void callWithACustomGradientStays() {
    on(F + "y = PartitionedCall(x, f=f, _gradient_op_type=\"Custom\")").changesNothing();
  }

  @Test
  void markedFunctionStays() {
    on("def f(a: float, _implements=\"lstm\") { b = Neg(a); return b }; x = Placeholder(); y = PartitionedCall(x, f=f)")
        .changesNothing();
  }

  @Test
  void sideEffectsStillPrecedeTheCallsConsumers() {
    on("def bump(h: resource) { u = AssignAddVariableOp(h, 1.0); return ^u }; v = VarHandleOp(shape=[]); i = AssignVariableOp(v, 0.0); c = StatefulPartitionedCall(v, f=bump); y = ReadVariableOp(v, ^c)")
        .initializing("i")
        .leaves("StatefulPartitionedCall=0");
  }

  @Test
  void constantsOfADeadCallAreDead() {
    on("def f(a: float) { b = Const(1.0); c = Sub(b, a); return c }; x = Placeholder(shape=[]); s = Switch(x, false); a = PartitionedCall(s:1, f=f); y = Merge(a, s:0)")
        .leaves("PartitionedCall=0");
  }

  /** Run whole, this call is dead. Lowered, it gives its constant. */
  @Test
  void callThatIgnoresADeadArgumentStays() {
    on("def one(a: float) { b = Const(1.0); c = Neg(b); return c }; x = Placeholder(shape=[]); s = Switch(x, false); a = PartitionedCall(s:1, f=one); y = Merge(a, s:0)")
        .declines("changes-what-runs");
  }

  private static final String SCALE =
      "def f(a: float, w: float) { n = Sub(w, 1.0); b = Mul(a, n); return b }; x = Placeholder(shape=[]); k = Const(3.0); a = PartitionedCall(x, k, f=f); ";

  @Test
  void constantThatAllCallsPassIsFoldedInTheFunction() {
    assertPasses("default")
        .on(SCALE + "y = PartitionedCall(a, k, f=f)")
        .fetching("y")
        .leaves("Sub=0");
  }

  @Test
  void constantsThatDifferStayOutside() {
    on(SCALE + "y = PartitionedCall(a, 4.0, f=f)").changesNothing();
  }

  @Test
  void constantWithAnotherReaderIsNotCopied() {
    on(SCALE + "b = PartitionedCall(a, k, f=f); y = Mul(b, k)").changesNothing();
  }

  @Test
  void nameThatOnlyAFunctionMayHaveIsChanged() {
    on("def f(a: float) { _b = Neg(a); c = Abs(_b); return c }; x = Placeholder(); y = PartitionedCall(x, f=f)")
        .leaves("PartitionedCall=0");
  }

  @Test
  void handlesPassThroughNoSharedNode() {
    on("def f(a: resource, b: resource) { r = ReadVariableOp(a); s = ReadVariableOp(b); t = Sub(r, s); return t };"
            + "v = VarHandleOp(shape=[], shared_name=v); w = VarHandleOp(shape=[], shared_name=w);"
            + "i = AssignVariableOp(v, 1.0); j = AssignVariableOp(w, 2.0); a = Identity(v, ^i); b = Identity(w, ^j);"
            + "y = StatefulPartitionedCall(a, b, f=f)")
        .leaves("StatefulPartitionedCall=0, IdentityN=0");
  }

  @Test
  void constantStaysOutsideACallThatMayLoseItsTieToTheBranch() {
    on("""
 def first(a: float, b: float) { return a, a }
 def yes(a: float) { n = RandomStandardNormal([], dtype=float, seed=1, seed2=5); r = StatefulPartitionedCall(0.5, n, ^n, f=first); return r:1, ^r }
 def no(a: float) { return a }
 c = Placeholder(dtype=bool, shape=[]); y = If(c, 2.0, _lower_using_switch_merge=true, then_branch=yes, else_branch=no)
 """)
        .feeding("c", "false")
        .changesNothing();
  }

  @Test
  void callByNameWithHandlesOfTwoDevicesStaysInItsPartitionedCall() {
    assertPasses("default")
        .on(
"""
            def inner(a: float, v: resource, w: resource) { n = Neg(a); t = Tanh(n); return t }
            def outer(a: float, v: resource, w: resource) { b = inner(a, v, w); n = Size(b); c = Cast(n, DstT=float); set = AssignVariableOp(v, c); return a, a, ^set }
            x = Placeholder(shape=[])
            v = VarHandleOp(dtype=float, shape=[], shared_name=v) @"/device:CPU:0"
            w = VarHandleOp(dtype=float, shape=[], shared_name=w) @"/device:CPU:1"
            first = AssignVariableOp(v, 1.0); before = ReadVariableOp(v, dtype=float)
            z = PartitionedCall(x, v, w, f=inner); y = StatefulPartitionedCall(z, v, w, ^before, f=outer)
""")
        .initializing("first")
        .fetching("y:1")
        .leaves("StatefulPartitionedCall=1");
  }

  @Test
  void caseOverVariablesOfTwoDevicesStaysInItsPartitionedCall() {
    assertPass(new InlineCalls())
        .on(
            """
            def read(unread: resource, v: resource) { r = ReadVariableOp(v, dtype=float); return r, ^r }
            def f(index: int32, u: resource, v: resource) { c = Case(index, u, v, branches=[read]); return c, ^c }
            index = Placeholder(dtype=int32, shape=[])
            u = VarHandleOp(dtype=float, shape=[], shared_name=u) @"/device:CPU:0"
            v = VarHandleOp(dtype=float, shape=[], shared_name=v) @"/device:CPU:1"
            y = StatefulPartitionedCall(index, u, v, f=f)
            """)
        .fetching("y")
        .declines("changes-what-runs");
  }

  @Test
  void inlinedLoopIsPassedTheHandleItself() {
    Body top =
        assertPass(new InlineCalls())
            .on(
                """
            def test(i: int32, a: float, v: resource) { c = Less(i, 2); return c }
            def step(i: int32, a: float, v: resource) {
              j = AddV2(i, 1); r = ReadVariableOp(v, dtype=float); p = Mul(a, r); return j, p, v, ^r }
            def f(a: float, v: resource) { w = While(0, a, v, cond=test, body=step, _lower_using_switch_merge=true); r = Identity(w:1, ^w); return r, ^w }
            x = Placeholder(shape=[]); v = VarHandleOp(dtype=float, shape=[], shared_name=v); i = AssignVariableOp(v, 1.0)
            write = AssignAddVariableOp(v, 1.0); call = StatefulPartitionedCall(x, v, ^write, f=f); y = Identity(call, ^call)
            """)
            .initializing("i")
            .fetching("y")
            .leaves("StatefulPartitionedCall=0")
            .top();
    assertThat(top.name(top.inputNode(top.find("w"), 2))).isEqualTo("v");
  }
}
