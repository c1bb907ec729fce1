package dev.graphmill.rewrite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.limits.Deadline;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.safety.Bypass;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.PassAssert;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.DataType;

/** What a pass is told by the rewriter, and what is counted for it. */
class RewriterTest {
  private static final Tensor ONE = Tensor.scalar(DataType.DT_FLOAT, 1);

  private final PassStats stats = new PassStats("under-test");
  private GraphRewriter whole;
  private Rewriter rewriter;
  private Body top;

  /** Every graph here has the one output z. */
  private void open(String graph) {
    whole =
        new GraphRewriter(
            new ModelGraph(GraphText.graph(graph), null),
            new Endpoints(List.of(), List.of("z")),
            List.of(),
            ModelFolder.NONE,
            new Options(Map.of()));
    whole.startPass(stats);
    top = whole.graph().top();
    rewriter = whole.of(top);
  }

  private int node(String name) {
    return top.find(name);
  }

  private List<String> names(int[] nodes) {
    return Arrays.stream(nodes).mapToObj(top::name).toList();
  }

  @Test
  void editsSayWhetherTheyWereMade() {
    open("a = Neg(-1.0); x = Placeholder(); b = Abs(x); z = Abs(x)");
    assertThat(rewriter.replaceWithConstant(node("a"), ONE)).isTrue();
    assertThat(rewriter.mergeInto(node("z"), node("b"))).isFalse();
    assertThat(rewriter.mergeInto(node("b"), node("z"))).isTrue();
  }

  @Test
  void stepsOfAnEditChain() {
    open("x = Placeholder(); a = Mul(x, 1.0); b = Mul(x, 2.0); z = AddV2(a, b)");
    Edit edit =
        rewriter
            .edit(node("a"))
            .forward(node("a"), Output.of(node("x")))
            .setConstantInput(node("b"), 1, "one", ONE)
            .setAttr(node("b"), "_mark", 7L);
    assertThat(edit.commit()).isTrue();
    assertThat(top.opName(node("a"))).isEqualTo("Identity");
    assertThat(top.inputNode(node("b"), 1)).isEqualTo(node("b/one"));
    assertThat(top.attrs(node("b")).value("_mark").getI()).isEqualTo(7);
  }

  @Test
  void onlyTheReadersOfTheOneTensorAreMoved() {
    open("x = Placeholder(); k = TopKV2(x, 1); a = Neg(k); z = Neg(k:1)");
    rewriter.unreviewed().replaceUses(Output.of(node("k")), Output.of(node("x")));
    assertThat(top.input(node("a"), 0)).isEqualTo(Output.of(node("x")));
    assertThat(top.input(node("z"), 0)).isEqualTo(new Output(node("k"), 1));
  }

  @Test
  void callByOpNameIsRedirected() {
    open(
        "def f(a: float) { return a }; def g(a: float) { return a }; x = Placeholder(); y = f(x); z = Neg(y)");
    rewriter.unreviewed().redirectCalls(node("y"), "f", "g");
    rewriter.unreviewed().redirectCalls(node("z"), "f", "g");
    assertThat(top.opName(node("y"))).isEqualTo("g");
    assertThat(top.opName(node("z"))).isEqualTo("Neg");
  }

  @Test
  void changedNodeIsCountedAndNoLongerDeclined() {
    open("x = Placeholder(); y = Abs(x); z = Neg(y)");
    rewriter.decline(node("y"), "first-try");
    rewriter.decline(node("z"), "stays");
    rewriter.setDevice(node("y"), "/cpu:0");
    assertThat(stats.changes()).isEqualTo(1);
    assertThat(stats.declinedNodes())
        .containsExactly(new PassStats.Declined("", "z", "Neg", "stays"));
  }

  @Test
  void removedNodesAreCounted() {
    PassAssert run =
        PassAssert.assertPasses("prune-dead-nodes")
            .on("x = Placeholder(); a = Abs(x); b = Abs(a); z = Neg(x)")
            .fetching("z");
    run.result();
    assertThat(run.stats().get(0).nodesRemoved()).isEqualTo(2);
  }

  @Test
  void colocationOfAddedNodesIsFollowed() {
    open("x = Placeholder(); z = Neg(x)");
    assertThat(rewriter.isColocationTarget(node("x"))).isFalse();
    Edit edit = rewriter.edit(node("z"));
    Output first =
        edit.add(node("z"), "first", NodeSpec.identity(Output.of(node("x")), DataType.DT_FLOAT));
    NodeSpec colocated =
        NodeSpec.identity(first, DataType.DT_FLOAT)
            .attr(Attrs.COLOCATION, AttrValues.strings(List.of("loc:@z/first")));
    edit.add(node("z"), "second", colocated);
    assertThat(edit.setAttr(node("z"), "_mark", true).commit()).isTrue();
    assertThat(rewriter.isColocationTarget(node("z/first"))).isTrue();
  }

  @Test
  void newConstantInALoopWaitsForWhatTheOldOneDid() {
    open(
        "x = Placeholder(); e = Enter(x, frame_name=f); a = Neg(e); c = Const(2.0, ^e); m = Mul(a, c); z = Exit(m)");
    assertThat(
            names(
                top.controlInputs(rewriter.unreviewed().addConstant(node("m"), "one", ONE).node())))
        .containsExactly("e");
  }

  @Test
  void droppedShapeIsReplacedByWhatItWaitedFor() {
    open("x = Placeholder(); u = Assert(true, x); a = Abs(x, ^u); s = Shape(a, ^u); z = Neg(s)");
    assertThat(names(rewriter.dependenciesOn(List.of(Output.of(node("s"))))))
        .containsExactly("u", "a");
  }

  @Test
  void droppedShapeOfABranchIsWaitedForItself() {
    open(
        "x = Placeholder(); p = Placeholder(dtype=bool); b = Switch(x, p); s = Shape(b:1); z = Neg(s)");
    assertThat(names(rewriter.dependenciesOn(List.of(Output.of(node("s")))))).containsExactly("s");
  }

  @Test
  void onlyALoopsBodyHasLoopVariables() {
    open(
        "def test(a: float, b: float) { c = Less(a, b); return c };"
            + "def step(a: float, b: float) { own = Identity(a); other = Identity(a); return own, other };"
            + "def called(a: float, b: float) { own = Identity(a); other = Identity(a); return own, other };"
            + "x = Placeholder(); w = While(x, x, cond=test, body=step); z = PartitionedCall(w, w:1, f=called)");
    Body step = whole.graph().function("step").body();
    Body called = whole.graph().function("called").body();
    assertThat(Bypass.refusal(whole.of(step), step.find("own"))).isNull();
    assertThat(Bypass.refusal(whole.of(step), step.find("other"))).isEqualTo(Refusal.LOOP_VARIABLE);
    assertThat(Bypass.refusal(whole.of(called), called.find("other"))).isNull();
  }

  @Test
  void patternPassStopsAtTheDeadline() {
    open("x = Placeholder(); z = Neg(x)");
    PatternPass pass =
        new PatternPass(
            new PassInfo("under-test", ""),
            NodePattern.op("Neg")
                .becomes((match, edit) -> edit.forward(match.root(), Output.of(node("x"))))) {};
    try (Deadline unused = Deadline.after(Duration.ofSeconds(-1))) {
      assertThatThrownBy(() -> pass.run(top, rewriter)).isInstanceOf(GraphException.class);
    }
  }
}
