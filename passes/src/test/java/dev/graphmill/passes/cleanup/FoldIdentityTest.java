package dev.graphmill.passes.cleanup;

import static dev.graphmill.testing.PassAssert.assertPass;

import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;

class FoldIdentityTest {
  private static PassAssert on(String graph) {
    return assertPass(new FoldIdentity()).on(graph).fetching("y");
  }

  @Test
  void chainGoesAndTheFetchedCopyStays() {
    on("x = Placeholder(); a = Identity(x); b = IdentityN(a, x); c = Sub(b, b:1); y = Identity(c)")
        .produces("x = Placeholder(); c = Sub(x, x); y = Identity(c)");
  }

  @Test
  void controlInputsMoveToTheConsumer() {
    on("x = Placeholder(); n = NoOp(); a = Identity(x, ^n); y = Neg(a)")
        .produces("x = Placeholder(); n = NoOp(); y = Neg(x, ^n)");
  }

  @Test
  void functionResultMayBecomeAnArgument() {
    on("def f(a: float) { b = Identity(a); return b }; x = Placeholder(); y = PartitionedCall(x, f=f)")
        .produces("def f(a: float) { return a }; x = Placeholder(); y = PartitionedCall(x, f=f)");
  }

  @Test
  void branchPivotStays() {
    on("p = Placeholder(dtype=bool); s = Switch(p, p); t = Identity(s:1); y = Const(1.0, ^t)")
        .declines("control-pivot");
  }

  @Test
  void variableReadStays() {
    on("v = VariableV2(shape=[]); r = Identity(v); y = Neg(r)").declines("reads-reference");
  }

  @Test
  void copyToAnotherDeviceStays() {
    on("x = Placeholder(); a = Identity(x) @\"/cpu:0\"; y = Neg(a)").declines("other-device");
  }

  @Test
  void colocationTargetStays() {
    on("x = Placeholder(); a = Identity(x); y = Neg(a, _class=[\"loc:@a\"])").declines("protected");
  }

  @Test
  void barrierBehindASideEffectStays() {
    on("x = Placeholder(); r = RandomUniform([2]); a = IdentityN(x, r); y = Neg(a)")
        .declines("barrier");
  }

  @Test
  void controlInputsNeverMoveOntoAMerge() {
    on("x = Placeholder(); n = NoOp(); a = Identity(x, ^n); y = Merge(a)")
        .declines("control-inputs");
  }

  @Test
  void fedCopyStays() {
    on("a = Identity(1.0); y = Neg(a)").feeding("a", "2.0").declines("protected");
  }

  @Test
  void identityThatTiesAnInvariantToItsLoopStays() {
    assertPass(new FoldIdentity())
        .on(
            """
            x = Placeholder(shape=[4]); i = Enter(0, frame_name=f); count = Merge(i, nextCount)
            e = Enter(x, frame_name=f); value = Merge(e, nextValue); one = Const(1, ^count)
            more = Less(count, one); go = LoopCond(more); s = Switch(count, go); pivot = Identity(s:1)
            t = Switch(value, go); fixed = Enter(x, frame_name=f, is_constant=true); tied = Identity(fixed, ^pivot)
            zero = Const(0.0, ^pivot); d = Sub(zero, tied); n = Neg(d); step = Const(1, ^pivot); sum = AddV2(pivot, step)
            nextCount = NextIteration(sum); nextValue = NextIteration(n); y = Exit(t)
            """)
        .fetching("y")
        .leaves("Identity=2");
  }

  @Test
  void identityKeepsAnArgumentApartFromTheControlEdgeOfItsCall() {
    assertPass(new FoldIdentity())
        .on(
            """
            def add(x: float, v: resource) { w = AssignAddVariableOp(v, 1.0); return x, ^w }
            x = Placeholder(shape=[2]); v = VarHandleOp(dtype=float, shape=[], shared_name=v); i = AssignVariableOp(v, 1.0)
            first = StatefulPartitionedCall(x, v, f=add); same = Identity(first)
            y = StatefulPartitionedCall(same, v, ^first, f=add)
            """)
        .initializing("i")
        .fetching("y")
        .declines("changes-what-runs");
  }
}
