package dev.graphmill.io.mlir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.MlirText;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class IslandPlanTest {
  private static final Pattern ISLAND =
      Pattern.compile("(?s)tf_executor\\.island(\\([^)]*\\))? (wraps[^\\n]*|\\{.*?yield)");
  private static final Pattern NAME = Pattern.compile("loc\\(\"(.*?)\"\\)");

  private static List<String> islands(String graph, String... fetches) {
    String text =
        MlirText.write(
            GraphText.parse(graph), new Endpoints(List.of("x"), List.of(fetches)), Islands.MERGED);
    return ISLAND
        .matcher(text)
        .results()
        .map(
            island ->
                NAME.matcher(island.group())
                    .results()
                    .map(name -> name.group(1))
                    .collect(Collectors.joining(" ")))
        .toList();
  }

  @Test
  void graphWithoutControlFlowIsOneIsland() {
    assertThat(islands("x = Placeholder(); a = Neg(x); b = Abs(x); y = AddV2(a, b, ^a)", "y", "b"))
        .containsExactly("a b y");
  }

  @Test
  void branchesShareNoIslandAndNoSharedConstant() {
    assertThat(
            islands(
                """
                x = Placeholder(); c = Const(1.0); own = Const(2.0); p = Less(x, c); s = Switch(x, p); t = Switch(c, p)
                f1 = AddV2(s, c); f2 = Mul(f1, t); t1 = Sub(s:1, c); m = Merge(f2, t1); y = Mul(m, own)
                """,
                "y"))
        .containsExactly("c own p", "f1 f2", "t1", "y");
  }

  @Test
  void writeThatNoResultNeedsStaysApart() {
    String graph =
        "x = Placeholder(); v = VarHandleOp(shape=[]); w = AssignVariableOp(v, x); r = ReadVariableOp(v); y = Mul(r, x)";
    assertThat(islands(graph, "y")).containsExactly("v", "w", "r y");
    assertThat(islands(graph, "y", "w")).hasSize(1);
  }
}
