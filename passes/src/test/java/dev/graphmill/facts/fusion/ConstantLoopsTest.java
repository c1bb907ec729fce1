package dev.graphmill.facts.fusion;

import static dev.graphmill.testing.PassAssert.assertPasses;

import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;

class ConstantLoopsTest {
  /** Only {@code b} depends on the input, and nothing reads it after the loop. */
  private static PassAssert loop(int rounds, String attrs, String result) {
    return assertPasses("default")
        .on(
            """
            def test(i: int32, a: float, b: float) { c = Less(i, %d); return c }
            def step(i: int32, a: float, b: float) { j = AddV2(i, 1); p = Tanh(a); q = Abs(b); return j, p, q }
            x = Placeholder(shape=[2]); w = StatelessWhile(0, float[2], x, cond=test, body=step%s); y = %s
            """
                .formatted(rounds, attrs, result))
        .fetching("y");
  }

  @Test
  void longLoopThatIsLeftWithConstantsIsNotFolded() {
    loop(3000, "", "Mul(w:1, x)").leaves("Abs=0, While=1, StatelessWhile=0");
  }

  @Test
  void shortLoopMayBeFolded() {
    loop(3, "", "Mul(w:1, x)").leaves("Abs=0, StatelessWhile=1");
  }

  @Test
  void loweredLoopStaysStateless() {
    loop(3000, ", _lower_using_switch_merge=true", "Mul(w:1, x)").leaves("Abs=0, StatelessWhile=1");
  }

  @Test
  void loopThatReadsAnInputStaysStateless() {
    loop(3000, "", "Neg(w:2)").leaves("Tanh=0, StatelessWhile=1");
  }

  @Test
  void endlessLoopInABranchThatIsNotTakenIsNotFolded() {
    assertPasses("default")
        .on(
            """
            def test(a: float, b: float, flag: bool) { c = Identity(flag); return c }
            def step(a: float, b: float, flag: bool) { p = Tanh(a); q = Abs(b); return p, q, flag }
            def loops(x: float, flag: bool) { w = StatelessWhile(float[2], x, flag, cond=test, body=step); return w }
            def negates(x: float, flag: bool) { n = Neg(x); return n }
            x = Placeholder(shape=[2]); flag = Placeholder(dtype=bool, shape=[])
            y = StatelessIf(flag, x, flag, then_branch=loops, else_branch=negates, _lower_using_switch_merge=true)
            """)
        .feeding("flag", "false")
        .fetching("y")
        .leaves("Abs=0, While=1");
  }
}
