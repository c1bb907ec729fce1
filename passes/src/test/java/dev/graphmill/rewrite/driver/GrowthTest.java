package dev.graphmill.rewrite.driver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.limits.Deadline;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PassStats;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.testing.PassAssert;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Long chains of edits must not pile up edges, names or rounds. Counts stand in for times. */
class GrowthTest {
  private static final int LINKS = 600;

  /** {@code link} makes n$ from n#, and may wait for the stateful r$. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      n0 = Const(0.0)  | c$ = Const(1.0, ^r$); n$ = AddV2(n#, c$) | y = Mul(x, n$)
      n0 = NoOp()      | n$ = NoOp(^n#, ^r$)                      | y = Identity(x, ^n$)
      n0 = Abs(x)      | n$ = Transpose(n#, [1,0], ^r$)           | y = Identity(n$)
      n0 = Abs(x)      | n$ = Mul(n#, 1.001)                      | y = MatMul(n$, float[2,2])
      """)
  void chainSettlesWithFewEdges(String first, String link, String last) {
    StringBuilder text = new StringBuilder("x = Placeholder(shape=[2,2]); " + first + "\n");
    for (int at = 1; at <= LINKS; at++) {
      text.append(
          ("r$ = RandomUniform([1]); " + link + "\n")
              .replace("$", "" + at)
              .replace("#", "" + (at - 1)));
    }
    PassAssert check =
        PassAssert.assertPasses("inference")
            .on(text + last.replace("$", "" + LINKS))
            .fetching("y")
            .withoutTensorFlow();
    Graph after = check.result();
    assertThat(check.stats()).allMatch(pass -> pass.runs() <= 12);
    assertThat(Arrays.stream(after.top().nodes()).map(after.top()::inputCount).sum())
        .isLessThan(4 * LINKS);
  }

  @Test
  void constantHandedDownThroughNestedConditionalsFoldsInAFewRounds() {
    StringBuilder text =
        new StringBuilder(
            "def other(a: float, c: bool) { b = Cos(a); return b }; def f0(a: float, c: bool) { b = Sin(a); return b }\n");
    for (int at = 1; at <= 200; at++) {
      text.append(
          "def f%d(a: float, c: bool) { s = Sin(a); b = StatelessIf(c, s, c, then_branch=f%d, else_branch=other); return b }\n"
              .formatted(at, at - 1));
    }
    PassAssert.assertPasses("default")
        .on(text + "x = Placeholder(); y = PartitionedCall(x, true, f=f200)")
        .fetching("y")
        .withoutTensorFlow()
        .leaves("StatelessIf=0, Sin=201");
  }

  @Test
  void namesOfNewNodesStayShort() {
    String name = "n".repeat(5000);
    Graph after =
        PassAssert.assertPasses("default")
            .on(
                "x = Placeholder(shape=[2,3,4]); a = Transpose(x, [1,0,2]); "
                    + name
                    + " = Transpose(a, [0,2,1])")
            .fetching(name)
            .result();
    assertThat(
            Arrays.stream(after.top().nodes())
                .mapToObj(after.top()::name)
                .filter(other -> other.length() > 600))
        .containsExactly(name);
  }

  @Test
  void timeLimitStopsAPassThatNeverLooksAtIt() {
    BodyPass endless =
        new BodyPass() {
          @Override
          public PassInfo info() {
            return new PassInfo("endless", "Never ends.");
          }

          @Override
          public void run(Body body, Rewriter rewriter) {
            while (body.nodes().length > 0) {
              Thread.onSpinWait();
            }
          }
        };
    try (Deadline unused = Deadline.after(Duration.ofMillis(200))) {
      assertThatThrownBy(
              () -> PassAssert.assertPass(endless).on("y = Placeholder()").fetching("y").result())
          .hasMessageContaining("time limit");
    }
  }

  @Test
  void predicateHandedDownThroughNestedSwitchesFoldsInAFewRounds() {
    StringBuilder text =
        new StringBuilder("x = Placeholder(); t = Const(true); p0 = Switch(t, t); v0 = Abs(x)\n");
    int depth = 2000;
    for (int at = 1; at <= depth; at++) {
      text.append(
          "s$ = Switch(v#, p#:1); p$ = Switch(p#:1, p#:1); v$ = Sin(s$:1)\n"
              .replace("$", "" + at)
              .replace("#", "" + (at - 1)));
    }
    PassAssert.assertPasses("default")
        .on(text + "y = Identity(v" + depth + ")")
        .fetching("y")
        .withoutTensorFlow()
        .leaves("Switch=0");
  }

  @Test
  void loopsInARowThatHandOnAnUnreadVariableLoseItInLinearWork() {
    String link =
        """
        def test$(i: int32, a: float, unread: float) { more = Less(i, 2); return more }
        def step$(i: int32, a: float, unread: float) { j = AddV2(i, 1); b = Sin(a); c = Cos(unread); return j, b, c }
        l$ = While(0, a#, u#, cond=test$, body=step$); a$ = Abs(l$:1); u$ = Tanh(l$:2)
        """;
    assertLinear(
        links ->
            chain("x = Placeholder(); a0 = Abs(x); u0 = Neg(x)", link, "y = Identity(a$)", links),
        "Cos=0");
  }

  @Test
  void conditionalsWhosePredicatesComeFromTheMergeBeforeFoldInLinearWork() {
    String link =
        """
        s$ = Switch(v#, p#); t$ = Sin(s$:1); f$ = Cos(s$); v$ = Merge(f$, t$)
        k$ = Switch(n#, p#); up$ = AddV2(k$:1, 1); down$ = Neg(k$); n$ = Merge(down$, up$); p$ = Greater(n$, 0)
        """;
    assertLinear(
        links ->
            chain(
                "v0 = Placeholder(); n0 = Const(1); p0 = Const(true)",
                link,
                "y = Identity(v$)",
                links),
        "Switch=0, Cos=0");
  }

  @Test
  void nodesThatDifferOnlyInAnAttributeAreComparedInLinearWork() {
    String link = "r$ = LeakyRelu(x, alpha=$.5); s$ = Maximum(s#, r$)";
    assertLinear(
        links -> chain("x = Placeholder(); s0 = Abs(x)", link, "y = Identity(s$)", links), "Abs=1");
  }

  private static String chain(String first, String link, String last, int links) {
    return IntStream.rangeClosed(1, links)
        .mapToObj(at -> link.replace("$", "" + at).replace("#", "" + (at - 1)))
        .collect(Collectors.joining("\n", first + "\n", "\n" + last.replace("$", "" + links)));
  }

  /** Four times the graph may take five times the visits. */
  private static void assertLinear(IntFunction<String> graph, String left) {
    long[] visits = new long[2];
    for (int index = 0; index < 2; index++) {
      PassAssert check =
          PassAssert.assertPasses("default")
              .on(graph.apply(index == 0 ? 100 : 400))
              .fetching("y")
              .withoutTensorFlow();
      check.leaves(left);
      visits[index] = check.stats().stream().mapToLong(PassStats::visits).sum();
    }
    assertThat(visits[1]).isBetween(3 * visits[0], 5 * visits[0]);
  }
}
