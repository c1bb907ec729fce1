package dev.graphmill.rewrite.driver;

import static dev.graphmill.testing.PassAssert.assertPasses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Body;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The barriers that keep side effects, and their order, around calls and conditionals. */
class BarriersAroundCallsTest {
  @Test
  void caseWithAConstantIndexKeepsItsSideEffects() {
    assertPasses("fold-shapes")
        .on(
            """
            def count(x: float, v: resource) { a = AssignAddVariableOp(v, 1.0); n = Neg(x); return n, ^a }
            x = Placeholder(shape=[2]); v = VarHandleOp(dtype=float, shape=[], shared_name=v)
            i = AssignVariableOp(v, 0.0); c = Case(0, x, v, branches=[count], output_shapes=[[2]])
            t = Tanh(c); s = Shape(t); y = ReadVariableOp(v, ^t, dtype=float)
            """)
        .initializing("i")
        .fetching("s", "y")
        .leaves("Identity=1, Shape=0");
  }

  @Test
  void barrierOfAConstantCaseWaitsForWhatTheCaseWaitsFor() {
    Body top =
        assertPasses("default")
            .on(
                """
            def count(x: float, v: resource) { a = AssignAddVariableOp(v, 1.0); n = Neg(x); return n, ^a }
            x = Placeholder(shape=[2]); v = VarHandleOp(dtype=float, shape=[], shared_name=v)
            i = AssignVariableOp(v, 0.0); r = ReadVariableOp(v, dtype=float)
            c = Case(0, x, v, ^r, branches=[count], output_shapes=[[2]])
            t = Tanh(c); s = Shape(t); y = ReadVariableOp(v, ^t, dtype=float)
            """)
            .initializing("i")
            .fetching("s", "r", "y")
            .result()
            .top();
    assertThat(top.controlInputs(top.find("c/unfused"))).containsExactly(top.find("r"));
  }

  @Test
  void conditionalStillWaitsWhenAnUnreadArgumentGoes() {
    assertPasses("fold-identity")
        .on(
            """
            def second(unread: float, x: float) { same = Identity(x); n = Neg(same); return n }
            flag = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[2])
            v = VariableV2(shape=[]); i = Assign(v, 1.0); u = AssignAdd(v, 1.0); t = Tanh(v, ^u)
            c = If(flag, t, x, ^t, then_branch=second, else_branch=second); y = Neg(v, ^c)
            """)
        .initializing("i")
        .fetching("y")
        .leaves("Identity=1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"done", "write"})
  void conditionalStillWaitsForWhatAnUnreadArgumentWaitsFor(String control) {
    assertPasses("fold-identity")
        .on(
            """
            def second(unread: float, x: float, v: resource) { same = Identity(x); n = Neg(same); return n }
            flag = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[2])
            v = VarHandleOp(dtype=float, shape=[], shared_name=v); i = AssignVariableOp(v, 1.0)
            write = AssignAddVariableOp(v, 1.0); r = ReadVariableOp(v, ^write, dtype=float); done = NoOp(^r)
            c = If(flag, r, x, v, ^%s, then_branch=second, else_branch=second)
            y = ReadVariableOp(v, ^c, dtype=float)
            """
                .formatted(control))
        .initializing("i")
        .fetching("y")
        .leaves("Identity=2");
  }

  @ParameterizedTest
  @CsvSource({
    "'StatelessIf(flag, r, x, then_branch=second, else_branch=second)', 2",
    "'StatelessCase(0, r, x, branches=[second, first])', 1"
  })
  void laterNodeStillWaitsWhenAConditionalLosesAnArgument(String conditional, int barriers) {
    assertPasses("prune-dead-nodes")
        .on(
            """
            def first(x: float, y: float) { n = Neg(x); return n }; def second(x: float, y: float) { n = Neg(y); return n }
            flag = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[2]); unread = Const(1.0)
            v = VarHandleOp(dtype=float, shape=[], shared_name=v); i = AssignVariableOp(v, 1.0)
            write = AssignAddVariableOp(v, 1.0); r = ReadVariableOp(v, ^write, dtype=float)
            c = %s; t = Tanh(c); y = ReadVariableOp(v, ^t, ^write, dtype=float)
            """
                .formatted(conditional))
        .initializing("i")
        .fetching("y")
        .leaves("Identity=" + barriers);
  }

  @Test
  void barrierOfAConditionalLeavesNothingForASecondRun() {
    assertPasses("default")
        .on(
            """
            def first(x: float, unread: float, v: resource) { return x }
            flag = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[2])
            v = VarHandleOp(dtype=float, shape=[], shared_name=v); i = AssignVariableOp(v, 1.0)
            r = ReadVariableOp(v, dtype=float); a = Identity(x, ^r); b = AddN(a)
            c = If(flag, b, a, v, ^b, ^a, then_branch=first, else_branch=first)
            y = ReadVariableOp(v, ^c, dtype=float)
            """)
        .initializing("i")
        .fetching("y")
        .leaves("If=1, AddN=0");
  }

  @Test
  void conditionalsThatWaitForTheSameShareABarrier() {
    assertPasses("default")
        .on(
            """
            def first(x: float, unread: float) { n = Neg(x); return n }
            flag = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[2]); same = Identity(x)
            v = VariableV2(shape=[]); i = Assign(v, 1.0); u = AssignAdd(v, 1.0); t = Tanh(u)
            c = If(flag, same, t, ^t, then_branch=first, else_branch=first)
            y = If(flag, c, t, ^t, then_branch=first, else_branch=first)
            """)
        .initializing("i")
        .fetching("y")
        .leaves("Identity=1");
  }

  @Test
  void barrierGivesACallWithSideEffectsNoControlEdgeThatTensorFlowWouldKeep() {
    assertPasses("fold-identity")
        .on(
            """
            def add(x: float, v: resource) { one = Identity(1.0); w = AssignAddVariableOp(v, one); return x, ^w }
            def first(x: float, unread: float) { n = Neg(x); return n }
            flag = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[2])
            v = VarHandleOp(dtype=float, shape=[], shared_name=v); i = AssignVariableOp(v, 1.0)
            call = StatefulPartitionedCall(x, v, f=add)
            y = If(flag, call, x, ^call, then_branch=first, else_branch=first)
            """)
        .initializing("i")
        .fetching("y")
        .leaves("Identity=0");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Case(1, after, v, ^after, branches=[first, add])",
        "Case(1, x, v, ^call, branches=[first, add])",
        "Maximum(after, scaled)"
      })
  void barrierThatIsNotFetchedDoesNotCostACallItsSideEffects(String trap) {
    assertPasses("fold-identity")
        .on(
            """
            def add(x: float, v: resource) { one = Identity(1.0); w = AssignAddVariableOp(v, one); return x, ^w }
            def first(x: float, v: resource) { return x }
            x = Placeholder(shape=[2]); v = VarHandleOp(dtype=float, shape=[], shared_name=v)
            i = AssignVariableOp(v, 1.0); r = ReadVariableOp(v, dtype=float)
            call = StatefulPartitionedCall(x, v, ^r, f=add); y = Identity(call)
            after = Relu(call, ^call); scaled = Mul(after, 1.5); trap = %s; other = Relu(trap, ^trap)
            """
                .formatted(trap))
        .initializing("i")
        .fetching("r", "y")
        .protecting("other")
        .result();
  }

  @Test
  void barrierThatIsACallLeavesNothingForASecondRun() {
    assertPasses("default")
        .on(
            """
            def add(x: float, v: resource) { one = Identity(1.0); w = AssignAddVariableOp(v, one); return x, ^w }
            x = Placeholder(shape=*); v = VarHandleOp(dtype=float, shape=[], shared_name=v); i = AssignVariableOp(v, 1.0)
            call = StatefulPartitionedCall(x, v, f=add); z = Identity(call); after = Relu(call, ^call)
            c = Conv2D(after, float[2,3,2,4], padding=VALID, strides=[1,1,1,1]); m = Mul(c, float[4], ^c); y = AddV2(m, float[4]{-0.0})
            """)
        .feeding("x", "float[2,2,4,4]")
        .initializing("i")
        .fetching("y", "z")
        .leaves("unfused=1, AddV2=1");
  }

  @Test
  void barriersThatAreCallsShareAFunction() {
    assertPasses("default")
        .on(
            """
            def add(x: float, v: resource) { one = Identity(1.0); w = AssignAddVariableOp(v, one); return x, ^w }
            def third(a: float, b: float, x: float) { n = Neg(x); return n }
            flag = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[2])
            v = VarHandleOp(dtype=float, shape=[], shared_name=v); i = AssignVariableOp(v, 1.0)
            call = StatefulPartitionedCall(x, v, f=add); z = Identity(call); a = Relu(call, ^call); b = Tanh(a)
            y = StatelessIf(flag, a, b, x, then_branch=third, else_branch=third)
            """)
        .initializing("i")
        .fetching("y", "z")
        .leaves("unfused=2, unfused_1=1");
  }

  @Test
  void gateBeforeABarrierLeavesNothingForASecondRun() {
    assertPasses("default")
        .on(
            """
            def first(a: float, unread: float, v: resource) { return a }
            def f(x: float, flag: bool, v: resource) {
              c = StatelessIf(flag, x, 0.5, v, then_branch=first, else_branch=first); return c, ^c }
            flag = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[2])
            v = VarHandleOp(dtype=float, shape=[], shared_name=v); i = AssignVariableOp(v, 1.0); r = ReadVariableOp(v, dtype=float)
            y = StatefulPartitionedCall(x, flag, v, ^r, f=f)
            """)
        .initializing("i")
        .fetching("y")
        .leaves("StatefulPartitionedCall=0");
  }

  @Test
  void callStillWaitsForAnArgumentThatItNoLongerReads() {
    assertPasses("default")
        .on(
            """
            def relu(a: float) { r = Relu(a); return r }
            def f(a: float, v: float) { dead = StatefulPartitionedCall(a, f=relu); r = Abs(v); return r }
            x = Placeholder(shape=[]); v = VariableV2(dtype=float, shape=[], shared_name=v); i = Assign(v, 1.0)
            w = AssignAdd(v, x); after = Neg(x, ^w); call = StatefulPartitionedCall(after, v, ^after, f=f); y = Tanh(call)
            """)
        .initializing("i")
        .fetching("y")
        .leaves("Relu=0, Identity=1");
  }
}
