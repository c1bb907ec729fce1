package dev.graphmill.facts.effects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.testing.GraphText;
import org.junit.jupiter.api.Test;

class EffectsTest {
  private static final String TABLE =
      """
      t = HashTableV2(key_dtype=int32, value_dtype=int32); x = Placeholder(dtype=int32)
      found = LookupTableFindV2(t, x, 0); size = LookupTableSizeV2(t); fill = LookupTableImportV2(t, [1], [2])
      """;

  private static boolean matters(String text, String function, String node) {
    Graph graph = Graph.of(GraphText.parse(text));
    Body body = function.isEmpty() ? graph.top() : graph.function(function).body();
    return Effects.of(graph).of(body).matters(body.find(node));
  }

  @Test
  void lookupInAFixedTableIsHarmlessUnlessItWaitsForTheInitializer() {
    assertThat(matters(TABLE, "", "found")).isFalse();
    assertThat(matters(TABLE, "", "size")).isFalse();
    assertThat(matters(TABLE.replace("x, 0)", "x, 0, ^fill)"), "", "found")).isTrue();
  }

  @Test
  void lookupMattersOnceATableCanChange() {
    assertThat(matters(TABLE + "more = LookupTableInsertV2(t, [3], [4])", "", "found")).isTrue();
    assertThat(matters(TABLE.replace("[2])", "[2], ^size)"), "", "size")).isTrue();
  }

  @Test
  void onlyTheArgumentsThatFollowAnEffectMatter() {
    String loop =
        """
        def test(a: float, b: float, w: float) { more = Less(a, 1.0); return more }
        def step(a: float, b: float, w: float) { return a, a, w }
        def f(a: float, w: float) { return a }
        r = RandomUniform(int32[0], dtype=float); l = While(r, 1.0, 2.0, cond=test, body=step); c = f(r, 2.0)
        """;
    assertThat(matters(loop, "f", "a")).isTrue();
    assertThat(matters(loop, "f", "w")).isFalse();
    assertThat(matters(loop, "step", "b")).isTrue();
    assertThat(matters(loop, "step", "w")).isFalse();
  }
}
