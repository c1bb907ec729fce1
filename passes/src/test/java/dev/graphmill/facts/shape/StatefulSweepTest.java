package dev.graphmill.facts.shape;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.BodyEditor;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.TensorFlowOracle;
import dev.graphmill.verify.TensorFlowSession;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/**
 * The ops that need a graph around them: sources, control flow, variables and containers. Each case
 * runs {@code init}, if it has one, and fetches {@code y}.
 */
class StatefulSweepTest {
  private static final int LAST_WITH_PLACEHOLDER_V2 = 22;

  /** Both are fed three values. */
  private static final String INPUTS = "any = Placeholder(); x = Placeholder(shape=[3]); ";

  private static final String V2 = "v = VarHandleOp(shape=[2], shared_name=v); ";
  private static final String V3 = "v = VarHandleOp(shape=[3], shared_name=v); ";
  private static final String READ = "; y = ReadVariableOp(v)";
  private static final String REF = "v = VariableV2(shape=[3]); init = Assign(v, x); ";
  private static final String SET =
      "def set(h: resource, a: float) { w = AssignVariableOp(h, a); return a, ^w }; ";
  private static final String LIST = "l = TensorListFromTensor(float[2,3], [3]); ";
  private static final String ITERATOR =
      """
      d = TensorDataset(any, output_shapes=[*])
      i = IteratorV2(shared_name=i, container="", output_types=[float], output_shapes=[*])
      init = MakeIterator(d, i)
      """;
  private static final String ONCE = "once = Enter(x, frame_name=f); ";
  private static final String LOOP =
      """
      n = Enter(0, frame_name=f); one = Enter(1, frame_name=f, is_constant=true)
      m = Merge(n, next, T=int32); less = Less(m, one); go = LoopCond(less); s = Switch(m, go)
      inc = AddV2(s:1, one); next = NextIteration(inc)
      """;

  /** What is inferred for {@code y}, where {@code *} is an unknown rank. */
  record Case(String shape, String text) {
    GraphDef graph() {
      GraphDef.Builder graph = GraphText.parse(INPUTS + text).toBuilder();
      if (text.contains("PlaceholderV2")) {
        graph.getVersionsBuilder().setProducer(LAST_WITH_PLACEHOLDER_V2);
      }
      return graph.build();
    }
  }

  static List<Case> cases() {
    return Stream.of(
            sourcesAndFlow(), resourceVariables(), refVariables(), containers(), features())
        .flatMap(List::stream)
        .toList();
  }

  private static List<Case> sourcesAndFlow() {
    return List.of(
        new Case("[2,0]", "y = Const(float[2,0])"),
        new Case("[3]", "p = PlaceholderV2(shape=[3]); y = Identity(p)"),
        new Case("[3]", "y = PlaceholderWithDefault(x, shape=[3])"),
        new Case("[?]", "y = PlaceholderWithDefault(x, shape=[?])"),
        new Case("*", "y = PlaceholderWithDefault(any, shape=[2])"),
        new Case("[3]", "y = EnsureShape(any, shape=[3])"),
        new Case("[3]", "n = IdentityN(any, x); y = Identity(n:1)"),
        new Case("[3]", "s = Switch(x, true); t = Neg(s); y = Merge(t, s:1)"),
        new Case("[?]", "s = Switch(x, true); t = ConcatV2(s:1, s:1, 0); y = Merge(s, t)"),
        new Case("[]", "s = Switch(x, true); m = Merge(s, s:1); y = Identity(m:1)"),
        new Case("*", LOOP + "y = Exit(s)"),
        new Case("[3]", "e = Enter(x, frame_name=f, is_constant=true); y = Exit(e)"),
        new Case(
            "[3]",
            ONCE
                + "e = Enter(x, frame_name=f, is_constant=true); n = NextIteration(e, ^once); y = Exit(n)"));
  }

  /** A resource variable has its declared shape only if all that is assigned to it has. */
  private static List<Case> resourceVariables() {
    return List.of(
        new Case("[3]", V3 + "init = AssignVariableOp(v, x)" + READ),
        new Case(
            "[3]",
            V3
                + "init = AssignVariableOp(v, x); r = ReadVariableOp(v); n = Neg(r); w = AssignVariableOp(v, n); y = ReadVariableOp(v, ^w)"),
        new Case(
            "[3]",
            V3
                + "init = AssignVariableOp(v, x); w = AssignAddVariableOp(v, x); y = ReadVariableOp(v, ^w)"),
        new Case(
            "[3]",
            "def get(h: resource) { r = ReadVariableOp(h); return r }; "
                + V3
                + "init = AssignVariableOp(v, x); y = StatefulPartitionedCall(v, f=get)"),
        new Case("[1]", V3 + "init = AssignVariableOp(v, x); y = VariableShape(v)"),
        new Case(
            "[2,2]", V3 + "init = AssignVariableOp(v, x); y = ResourceGather(v, int32[2,2]{1})"),
        new Case("[]", V3 + "y = VarIsInitializedOp(v)"),
        new Case("*", V2 + "init = AssignVariableOp(v, any)" + READ),
        new Case("*", V2 + "init = AssignVariableOp(v, any, validate_shape=true)" + READ),
        new Case("[?]", V2 + "init = AssignVariableOp(v, any); y = VariableShape(v)"),
        new Case("*", V2 + "h = IdentityN(x, v); init = AssignVariableOp(h:1, any)" + READ),
        new Case("*", V2 + "s = Switch(v, true); init = AssignVariableOp(s:1, any)" + READ),
        new Case("*", V2 + "h = Reshape(v, int32[0]); init = AssignVariableOp(h, any)" + READ),
        new Case(
            "*",
            V2 + "h = VarHandleOp(shape=[3], shared_name=v); init = AssignVariableOp(h, x)" + READ),
        new Case(
            "*",
            "v = VarHandleOp(shape=[2]); h = VarHandleOp(shape=[3]); init = AssignVariableOp(h, x)"
                + READ),
        new Case("*", SET + V2 + "init = StatefulPartitionedCall(v, any, f=set)" + READ),
        new Case("*", SET + V2 + "init = set(v, any)" + READ),
        new Case(
            "*", SET + V2 + "init = If(true, v, any, then_branch=set, else_branch=set)" + READ),
        new Case(
            "*",
            "def same(h: resource) { i = Identity(h); return i }; "
                + V2
                + "h = same(v); init = AssignVariableOp(h, any)"
                + READ),
        new Case(
            "*",
            "def own(a: float) { h = VarHandleOp(shape=[2], shared_name=v); w = AssignVariableOp(h, a); return a, ^w }; "
                + V2
                + "init = own(any)"
                + READ),
        new Case(
            "*",
            """
            def test(h: resource, a: float) { b = VarIsInitializedOp(h); c = LogicalNot(b); return c }
            def step(h: resource, a: float) { w = AssignVariableOp(h, a); b = Identity(a, ^w); return h, b }
            """
                + V2
                + "loop = While(v, any, cond=test, body=step); init = Identity(loop:1)"
                + READ),
        new Case(
            "*",
            V2
                + "u = VarHandleOp(shape=[2], shared_name=u); w = AssignVariableOp(u, any); r = ReadVariableOp(u, ^w); init = AssignVariableOp(v, r)"
                + READ));
  }

  /** A reference variable has it unless some Assign is told not to check. */
  private static List<Case> refVariables() {
    return List.of(
        new Case("[3]", REF + "y = Identity(v)"),
        new Case("[3]", REF + "a = AssignAdd(v, x); b = AssignSub(a, x); y = RefIdentity(b)"),
        new Case("[3]", REF + "s = RefSwitch(v, true); y = RefMerge(s, s:1)"),
        new Case("[3]", REF + "e = RefEnter(v, frame_name=f, is_constant=true); y = RefExit(e)"),
        new Case(
            "[3]",
            REF
                + ONCE
                + "e = RefEnter(v, frame_name=f, is_constant=true); n = RefNextIteration(e, ^once); y = RefExit(n)"),
        new Case("[]", REF + "y = IsVariableInitialized(v)"),
        new Case(
            "*",
            "v = VariableV2(shape=[2]); init = Assign(v, any, validate_shape=false); y = Identity(v)"),
        new Case(
            "*",
            "v = VariableV2(shape=[2]); a = Assign(v, float[2], validate_shape=false); b = Assign(a, any, validate_shape=false); y = Identity(a, ^b)"),
        new Case(
            "*",
            "u = VariableV2(shape=[3], shared_name=v); a = Assign(u, x); init = Identity(a); v = VariableV2(shape=[2]); y = Identity(v, ^init)"));
  }

  private static List<Case> features() {
    String sparse =
        "at = Const(int64[2,2]{0,0,2,1}); ids = Const(int64[2]{1,2}); size = Const(int64[2]{3,2}); ";
    String crossed = sparse + "c = %s; y = Fill(c:2, 0.0)";
    String types = ", N=1, sparse_types=[int64], dense_types=[]";
    String examples = "e = Const(string[2]{\"\",\"\"}); none = Const(string[0]); ";
    String parsed = "sparse_types=[int64], Tdense=[float], dense_shapes=[[3]]";
    Stream<Case> combined =
        Stream.of("Sum", "Mean", "SqrtN")
            .map(
                op ->
                    new Case(
                        "[?,2]",
                        "y = SparseSegment" + op + "WithNumSegments(float[3,2], [2], [1], 4)"));
    return Stream.concat(
            combined,
            Stream.of(
                new Case(
                    "[2]",
                    "t = HashTableV2(key_dtype=int32, value_dtype=float); init = LookupTableImportV2(t, [1], [2.0]); y = LookupTableFindV2(t, [1,5], 0.0)"),
                new Case("[2]", examples + "y = StringToHashBucket(e, num_buckets=3)"),
                new Case(
                    "[2]", examples + "y = StringToHashBucketStrong(e, num_buckets=3, key=[1,2])"),
                new Case(
                    "[2,3]",
                    examples
                        + "q = ParseExample(e, none, \"s\", \"d\", x, Nsparse=1, Ndense=1, "
                        + parsed
                        + "); y = Identity(q:3)"),
                new Case(
                    "[2,?]",
                    examples
                        + "q = ParseExampleV2(e, none, [\"s\"], [\"d\"], none, x, num_sparse=1, ragged_value_types=[], ragged_split_types=[], "
                        + parsed
                        + "); y = Fill(q:2, 0.0)"),
                new Case(
                    "[3,?]",
                    crossed.formatted(
                        "SparseCross(at, ids, size, hashed_output=true, num_buckets=5, hash_key=1, out_type=int64, internal_type=int64"
                            + types
                            + ")")),
                new Case(
                    "[3,?]", crossed.formatted("SparseCrossV2(at, ids, size, \"_\"" + types + ")")),
                new Case(
                    "[3,?]",
                    crossed.formatted(
                        "SparseCrossHashed(at, ids, size, int64[]{5}, false, int64[2]{1,2}"
                            + types
                            + ")")),
                new Case(
                    "[2,?,1]",
                    sparse + "r = SparseReshape(at, size, int64[3]{2,-1,1}); y = Fill(r:1, 0.0)"),
                new Case("[?,2]", sparse + "y = SparseFillEmptyRows(at, ids, size, int64[]{0})"),
                new Case(
                    "[?,4]",
                    "y = RaggedTensorToTensor(int64[2]{-1,4}, x, 0.0, int64[3]{0,1,3}, num_row_partition_tensors=1, row_partition_types=[\"ROW_SPLITS\"])"),
                new Case(
                    "[?]",
                    "n = Size(any); sizes = Pack(n, 0); y = SplitV(x, sizes, 0, num_split=2)")))
        .toList();
  }

  private static List<Case> containers() {
    return List.of(
        new Case(
            "[3]",
            ITERATOR + "y = IteratorGetNext(i, ^init, output_types=[float], output_shapes=[[3]])"),
        new Case(
            "[?]",
            ITERATOR
                + "y = IteratorGetNextSync(i, ^init, output_types=[float], output_shapes=[[?]])"),
        new Case("[?,3]", LIST + "y = TensorListStack(l, [3])"),
        new Case("[?,?]", LIST + "y = TensorListStack(l, [-1])"),
        new Case("*", LIST + "y = TensorListStack(l, -1)"),
        new Case("[]", LIST + "y = TensorListLength(l)"),
        new Case("[0]", LIST + "y = Shape(l)"),
        new Case("[0]", LIST + "m = TensorListSetItem(l, 0, x); y = Shape(m)"),
        new Case("[0]", LIST + "m = TensorListPushBack(l, x); y = Shape(m)"),
        new Case("[0]", "l = TensorListReserve([3], 2); y = Shape(l)"),
        new Case("[0]", "l = EmptyTensorList([3], -1); y = Shape(l)"),
        new Case("[0]", "o = OptionalFromValue(x); y = Shape(o)"),
        new Case("[0]", "o = OptionalNone(); y = Shape(o)"),
        new Case("[]", "o = OptionalNone(); y = OptionalHasValue(o)"),
        new Case("[]", "a = TensorArrayV3(2); y = TensorArraySizeV3(a, a:1)"),
        new Case("[0]", "t = HashTableV2(key_dtype=int64); y = Shape(t)"),
        new Case("[]", "t = HashTableV2(key_dtype=int64); y = LookupTableSizeV2(t)"));
  }

  static Set<String> ops() {
    return cases().stream()
        .flatMap(each -> each.graph().getNodeList().stream())
        .map(NodeDef::getOp)
        .collect(Collectors.toSet());
  }

  @ParameterizedTest
  @MethodSource("cases")
  void agreesWithTensorFlow(Case each) {
    Fact fact = infer(each.graph(), Set.of());
    assertThat(fact.shape()).hasToString(each.shape);
    Tensor actual = run(each.graph());
    assertThat(new Claims().holds(fact, actual)).as("%s holds for %s", fact, actual).isTrue();
  }

  /** The rules rely on these declared shapes, so TensorFlow must enforce them. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "y = EnsureShape(any, shape=[2])",
        "v = VariableV2(shape=[2]); y = Assign(v, any)",
        ITERATOR + "y = IteratorGetNext(i, ^init, output_types=[float], output_shapes=[[2]])",
        ITERATOR + "y = IteratorGetNextSync(i, ^init, output_types=[float], output_shapes=[[2]])",
        "l = EmptyTensorList([3], -1); m = TensorListPushBack(l, any); s = PlaceholderWithDefault([2], shape=[1]); y = TensorListStack(m, s)"
      })
  void tensorFlowRefusesAnotherShape(String text) {
    GraphDef graph = GraphText.parse(INPUTS + text);
    assertThatThrownBy(() -> run(graph))
        .isInstanceOf(TensorFlowSession.Refused.class)
        .hasMessageMatching("(?si).*shape.*");
  }

  @Test
  void aFedInitialValueMayHaveAnyShape() {
    GraphDef graph =
        GraphText.parse(V2 + "c = Const(float[2]); init = AssignVariableOp(v, c)" + READ);
    assertThat(infer(graph, Set.of()).shape()).isEqualTo(Shape.of(2));
    assertThat(infer(graph, Set.of("c")).shape()).isEqualTo(Shape.UNRANKED);
  }

  @Test
  void aRestoredVariableKeepsItsShape() {
    String restore =
        """
        def restore(file: string, h: resource) {
          r = RestoreV2(file, ["v"], [""], dtypes=[float]); i = Identity(r)
          w = AssignVariableOp(h, i); return file, ^w
        }
        init = StatefulPartitionedCall("file", v, f=restore)
        """;
    assertThat(infer(GraphText.parse(V2 + restore + READ), Set.of()).shape())
        .isEqualTo(Shape.of(2));
  }

  @Test
  void aDoubtEndsWithTheAssignmentThatRaisedIt() {
    Graph graph = GraphText.graph(INPUTS + V3 + "init = AssignVariableOp(v, any)");
    Body body = graph.top();
    ReshapedVariables variables = new ReshapedVariables(graph, (owner, node) -> false);
    assertThat(variables.isFed(body, body.find("v"))).isTrue();

    new BodyEditor(body).setInput(body.find("init"), 1, Output.of(body.find("x")));
    variables.afterEdits();
    assertThat(variables.isFed(body, body.find("v"))).isFalse();
  }

  private static Fact infer(GraphDef def, Set<String> fed) {
    Graph graph = Graph.of(def);
    ShapeInference.Feeds feeds =
        new ReshapedVariables(graph, (body, node) -> fed.contains(body.name(node)));
    return new ShapeInference(graph, feeds).of(graph.top()).fact(Output.of(graph.top().find("y")));
  }

  private static Tensor run(GraphDef graph) {
    Tensor three = Tensor.ofDoubles(DataType.DT_FLOAT, new long[] {3}, 1, 2, 3);
    List<String> init =
        graph.getNodeList().stream().map(NodeDef::getName).filter("init"::equals).toList();
    return TensorFlowOracle.run(
            graph, Map.of("any", three, "x", three, "p", three), init, List.of("y"))
        .get(0);
  }
}
