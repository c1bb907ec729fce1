package dev.graphmill.facts.protect;

import static dev.graphmill.testing.PassAssert.assertPass;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.BodyEditor;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.testing.GraphText;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.DataType;

/** Careless passes, as a plugin might hold. The manager names each, whatever it edited with. */
class ProtectedTypesTest {
  private static void breaks(BiConsumer<Rewriter, Integer> change, String complaint) {
    BodyPass careless =
        new BodyPass() {
          @Override
          public PassInfo info() {
            return new PassInfo("careless", "");
          }

          @Override
          public void run(Body body, Rewriter rewriter) {
            change.accept(rewriter, body.find("y"));
          }
        };
    assertThatThrownBy(
            () ->
                assertPass(careless)
                    .on("x = Placeholder(); y = TopKV2(x, 1)")
                    .fetching("y:1")
                    .result())
        .hasMessageContainingAll("The pass careless failed", complaint);
  }

  @Test
  void renamingAnOutputFails() {
    breaks((rewriter, y) -> rewriter.rename(y, "z"), "is protected");
  }

  @Test
  void removingOneFails() {
    breaks(Rewriter::remove, "is protected");
  }

  @Test
  void renamingOneBehindTheRewritersBackFails() {
    breaks((rewriter, y) -> new BodyEditor(rewriter.body()).rename(y, "z"), "\"y\" is gone");
  }

  @Test
  void changingItsTypeFails() {
    breaks(
        (rewriter, y) -> rewriter.setAttr(y, "index_type", AttrValues.of(DataType.DT_INT64)),
        "DT_INT64");
  }

  @Test
  void losingALaterOutputFails() {
    breaks(
        (rewriter, y) ->
            rewriter
                .unreviewed()
                .redefine(y, NodeSpec.identity(rewriter.body().input(y, 0), DataType.DT_FLOAT)),
        "now gives");
  }

  @Test
  void protectedFunctionMustKeepItsNameAndTypes() {
    Graph graph = GraphText.graph("def f(a: float, i: int32) { b = Neg(a); return b }");
    ProtectedTypes promises =
        new ProtectedTypes(
            graph, new Protection(new ModelGraph(graph, null), Endpoints.NONE, List.of()));
    promises.check();

    Body body = graph.function("f").body();
    new BodyEditor(body).setInput(body.results()[0], 0, Output.of(body.arguments()[1]));
    assertThatThrownBy(promises::check).hasMessageContaining("function f has other types");

    graph.removeFunctions(List.of(graph.function("f")));
    assertThatThrownBy(promises::check).hasMessageContaining("function f is gone");
  }
}
