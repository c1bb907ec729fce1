package dev.graphmill.rewrite.driver;

import static dev.graphmill.testing.PassAssert.assertPasses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.graph.Body;
import dev.graphmill.programs.Served;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.TensorFlowOracle;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.proto.GraphDef;

/** Each graph ends in y, and a tensor called {@code also} is fetched too. */
class BarriersTest {
  static final String WINDOW = "padding=VALID, strides=[1,1,1,1]";
  private static final String IMAGE =
      "p = Placeholder(shape=[54]); x = Reshape(p, [2,3,3,3]); w = Const(float[3]{0.5,-1.5,0.25});";
  private static final String CONV = IMAGE + "c = Conv2D(x, float[1,1,3,3], " + WINDOW + ");";
  private static final String BIASED = CONV + "b = BiasAdd(c, [-2.,0.,-4.]);";
  private static final String NORMED =
      CONV + "b = FusedBatchNormV3(c, w, w, w, float[3], is_training=false);";
  private static final String MATRIX = "p = Placeholder(shape=[9]); x = Reshape(p, [3,3]);";
  private static final String DENSE =
      MATRIX + "m = MatMul(x, float[3,3]); b = BiasAdd(m, [-1.,0.,1.]);";
  private static final String TOKENS = "p = Placeholder(shape=[18]); x = Reshape(p, [2,3,3]);";
  private static final String VOLUME = "x = Placeholder(shape=[1,2,2,2,2]);";
  private static final String PADDED =
      VOLUME
          + "q = Pad(x, int32[5,2]{0,0,1,1,1,1,1,1,0,0}); a = Conv3D(q, float[1,1,1,2,1]{-1.0,-0.5}, padding=VALID, strides=[1,1,1,1,1]);";
  private static final String MISH = "s = Softplus(a); t = Tanh(s); y = Mul(a, t)";

  private static String norm(String axes, String varianceAxes, String epsilon, String weights) {
    return """
        m = Mean(x, %s, keep_dims=true); d = SquaredDifference(x, m); v = Mean(d, %s, keep_dims=true)
        e = AddV2(v, %s); r = Rsqrt(e); f = Mul(r, %s); a = Mul(x, f); n = Mul(f, m)
        s = Sub(%s, n); y = AddV2(a, s)"""
        .formatted(axes, varianceAxes, epsilon, weights, weights);
  }

  private static String gelu(String slope) {
    return DENSE
        + "s = Mul(b, %s); e = Erf(s); a = AddV2(e, 1.0); h = Mul(a, 0.5); y = Mul(h, b)"
            .formatted(slope);
  }

  private static String conv3d(String amounts, String input, String padding) {
    return VOLUME
        + "q = Pad(x, int32[5,2]{%s}); %s; y = Conv3D(i, float[2,2,2,2,1], padding=%s, strides=[1,1,1,1,1])"
            .formatted(amounts, input, padding);
  }

  private static String scores(String queries, String mask) {
    return "q = Placeholder(shape=%s); k = Placeholder(shape=[1,2,2,2]); n = Placeholder(shape=[2,1,2,2]); %s;"
            .formatted(queries, mask)
        + "m = BatchMatMulV2(q, k); s = Mul(m, 0.5); y = AddV2(s, mask)";
  }

  static Stream<String> mishandled() {
    return Stream.of(
        TOKENS + norm("[2]", "[2]", "0.000001", "float[3]"),
        TOKENS + norm("[2]", "[2]", "0.001", "float[3,3]"),
        TOKENS + norm("[2]", "[1]", "0.001", "float[3]"),
        TOKENS + "w = Const(float[3]);" + norm("[2]", "[2]", "0.000001", "w"),
        IMAGE + norm("[2,3]", "[2,3]", "0.001", "float[3]"),
        IMAGE + norm("[1,2]", "[1,2]", "float[3]", "float[3]"),
        MATRIX + "s = Mul(x, 1.5); y = Maximum(s, x)",
        MATRIX + "s = RealDiv(x, 0.5); y = Maximum(x, s)",
        MATRIX + "h = Split(0, x, num_split=3); s = Mul(h:1, 0.5); y = Maximum(s, h:1)",
        MATRIX + "also = Mul(x, 0.5); y = Maximum(also, x)",
        "def f(a: float) { s = Mul(a, 1.5); return s };" + MATRIX + "s = f(x); y = Maximum(s, x)",
        gelu("0.7"),
        BIASED + "a = AddV2(b, 3.0); r = Relu6(a); m = Mul(b, r); y = Mul(m, 0.16)",
        BIASED + "o = AddV2(b, x); y = LeakyRelu(o, alpha=0.01)",
        BIASED + "g = Sigmoid(b); a = Mul(b, g); y = LeakyRelu(a)",
        BIASED + "a = AddV2(b, x);" + MISH,
        NORMED + "a = Identity(b);" + MISH,
        NORMED + "y = Tanh(b)",
        CONV + "also = BiasAdd(c, w); g = Sigmoid(also); y = Mul(also, g)",
        CONV + "y = BiasAdd(c, w, data_format=NCHW)",
        IMAGE
            + "c = Conv2D(x, float[1,1,3,1], "
            + WINDOW
            + "); s = Squeeze(c, squeeze_dims=[-1]); y = BiasAdd(s, w)",
        MATRIX + "m = MatMul(x, float[3,3]); y = AddV2(m, float[1,1,3])",
        MATRIX
            + "m = MatMul(x, float[3,3], transpose_a=true); b = BiasAdd(m, float[3]); y = AddV2(b, x)",
        conv3d("0,0,1,1,1,1,1,1,0,0", "i = RealDiv(q, 255.0)", "SAME"),
        conv3d("1,0,1,1,1,1,1,1,0,0", "i = Identity(q)", "VALID"),
        IMAGE
            + "q = Pad(x, int32[4,2]{1,0,1,1,1,1,0,0}); y = Conv2D(q, float[2,2,3,1], "
            + WINDOW
            + ")",
        PADDED + "y = LeakyRelu(a)",
        PADDED + MISH,
        PADDED + "s = Mul(a, 0.25); y = Maximum(s, a)",
        BIASED + "also = AddV2(b, x); s = Mul(also, 0.25); y = Maximum(s, also)",
        MATRIX + "a = Tanh(x); b = Tanh(x); w = InplaceAdd(a, [0], float[1,3]); y = Sub(w, b)",
        scores("[1,2,2,2]", "mask = Neg(n)"),
        DENSE + "y = AddV2(b, float[3,1])",
        MATRIX
            + "t = Tanh(x); a = Neg(t); b = Neg(a); w = InplaceAdd(b, [0], float[1,3]); y = Sub(w, t)",
        MATRIX + "a = Neg(x); m = Min(a, 0); r = ExpandDims(m, 0); y = Neg(r)",
        MATRIX + "a = Neg(x); r = Reshape(a, [9]); y = Neg(r)");
  }

  static Stream<String> sound() {
    return Stream.of(
        TOKENS + norm("[2]", "[2]", "0.001", "float[3]"),
        TOKENS + norm("[-1]", "[-1]", "0.000001", "float[3]"),
        IMAGE + norm("[1,2]", "[1,2]", "0.00001", "float[1,1,1,3]"),
        MATRIX + "s = Mul(x, 0.25); y = Maximum(s, x)",
        gelu("0.70710677"),
        BIASED + "a = AddV2(b, x); y = Relu(a)",
        BIASED + "a = AddV2(b, x); s = Mul(a, 0.25); y = Maximum(s, a)",
        BIASED + "a = Identity(b);" + MISH,
        NORMED + "g = Sigmoid(b); y = Mul(b, g)",
        conv3d("0,0,1,1,1,1,1,1,0,0", "i = Identity(q)", "VALID"),
        scores("[2,2,2,2]", "mask = Neg(n)"));
  }

  @ParameterizedTest
  @MethodSource("mishandled")
  void faultyFusionIsKeptApart(String text) {
    GraphDef original = GraphText.parse(text);
    assertThat(Served.isRight(original, original, fetches(text))).as("as it was").isFalse();
    assertThat(Served.isRight(original, edited(text), fetches(text))).as("rewritten").isTrue();
  }

  @ParameterizedTest
  @MethodSource("sound")
  void soundFusionIsLeftToTensorFlow(String text) {
    assertThat(edited(text).getNodeList()).noneMatch(node -> node.containsAttr(Barrier.KEEP));
  }

  @Test
  void convolutionIsNotScaledTwiceInARow() {
    assertPasses("default")
        .on(CONV + "a = RealDiv(c, 0.7); b = AddV2(a, -0.0); y = Mul(b, 0.6)")
        .fetching("y")
        .leaves("AddV2=0, Identity=1");
  }

  @Test
  void updateStillRunsBehindAPairOfNegations() {
    assertPasses("default")
        .on(
            "v = VariableV2(shape=[]); i = Assign(v, 1.0); u = AssignSub(v, 0.25); a = Neg(v, ^u); b = Neg(a); y = Identity(b, ^a)")
        .initializing("i")
        .fetching("y")
        .result();
  }

  @Test
  void updateStillRunsBeforeABatchNorm() {
    assertPasses("default")
        .on(
            IMAGE
                + "v = VariableV2(shape=[]); i = Assign(v, 1.0); u = AssignSub(v, 0.25); a = Identity(x, ^u); y = FusedBatchNormV3(a, w, w, w, float[3], is_training=false); a2 = Abs(y); z = Neg(v, ^a2)")
        .initializing("i")
        .fetching("z")
        .result();
  }

  @Test
  void cutJoinsTheClusterOfItsReader() {
    Body top =
        assertPasses("default,xla")
            .on(MATRIX + "a = Abs(x); i = Identity(a); s = Mul(i, 1.5); y = Maximum(s, a)")
            .fetching("y")
            .withoutTensorFlow()
            .result()
            .top();
    assertThat(top.attrs(top.find("y/unfused")).string("_XlaCluster"))
        .isNotEmpty()
        .isEqualTo(top.attrs(top.find("y")).string("_XlaCluster"));
  }

  @Test
  void emptyTensorIsNotReshapedTwiceByConstants() {
    assertPasses("default")
        .on(
            "x = Placeholder(shape=[0,4,4]); a = Reshape(x, [0]); s = Shape(a); n = StridedSlice(s, [0], [1], [1], shrink_axis_mask=1); t = Pack(n, -1); y = Reshape(a, t)")
        .fetching("y")
        .result();
  }

  @Test
  void conditionalIsNotPassedOneTensorForBothTermsOfASum() {
    assertPasses("default")
        .on(
            """
            def sum(a: float, b: float) { s = AddV2(a, b); return s }; def first(a: float, b: float) { return a }
            def f(a: float, b: float, c: bool) { r = If(c, a, b, _lower_using_switch_merge=true, then_branch=sum, else_branch=first); return r }
            x = Placeholder(shape=[2]); c = Placeholder(dtype=bool, shape=[]); t = Tanh(x); y = f(t, t, c)
            """)
        .feeding("c", "true")
        .fetching("y")
        .result();
  }

  @Test
  void choiceByThePredicateOfABranchDoesNotHideADoubledTerm() {
    assertPasses("default")
        .on(
            """
            def add(a: float, b: float, flag: bool) { o = LogicalOr(flag, false); c = Select(o, b, a); s = AddV2(a, c); return s }
            def first(a: float, b: float, flag: bool) { n = Neg(a); return n }
            flag = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[2])
            y = StatelessIf(flag, x, x, flag, then_branch=add, else_branch=first, _lower_using_switch_merge=true)
            """)
        .feeding("flag", "true")
        .fetching("y")
        .leaves("LogicalOr=0, Identity=1");
  }

  @Test
  void loopVariableMayBeAddedToItself() {
    assertPasses("default")
        .on(
            """
            def step(trip: int32, a: float, b: float, c: float, go: bool) {
              next = AddV2(trip, 1); twice = Add(c, c); more = AddV2(twice, 0.125); return next, a, twice, more, go }
            def goesOn(trip: int32, a: float, b: float, c: float, go: bool) { early = Less(trip, 1); both = LogicalAnd(early, go); return both }
            go = Placeholder(dtype=bool, shape=[]); x = Placeholder(shape=[3])
            loop = StatelessWhile(0, x, x, float[3]{1.0}, go, cond=goesOn, body=step, _lower_using_switch_merge=true)
            y = Tile(loop:3, [1], ^loop)
            """)
        .feeding("go", "true")
        .fetching("y")
        .result();
  }

  /** The graph after an edit that has nothing to do with the pattern. */
  private static GraphDef edited(String text) {
    return assertPasses("prune-dead-nodes")
        .on(text + "; unread = Const(1.0)")
        .fetching(fetches(text).toArray(String[]::new))
        .withoutTensorFlow()
        .result()
        .toProto();
  }

  private static List<String> fetches(String text) {
    return text.contains("also") ? List.of("y", "also") : List.of("y");
  }

  @Test
  void fedNegationIsNotCancelledByTheNext() {
    assertPasses("default")
        .on(
            "def f(a: float) { n = Neg(a); return n }; x = Placeholder(shape=[2]); n = Neg(x); c = PartitionedCall(n, f=f); y = Tanh(c)")
        .feeding("n", "[0.5,0.7]")
        .fetching("y")
        .leaves("PartitionedCall=0, Identity=1");
  }

  @Test
  void pairOfNegationsStillCopiesAReferenceVariable() {
    assertPasses("default")
        .on(
            "v = VariableV2(shape=[]); i = Assign(v, 1.0); r = Identity(v); a = Neg(r, ^r); b = Neg(a); u = AssignSub(v, 0.25, ^a); y = AddV2(b, u)")
        .initializing("i")
        .fetching("y")
        .leaves("Neg=2, Identity=2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "r = Identity(v); a = Transpose(r, [1,0], ^r); b = Transpose(a, [1,0]); u = AssignSub(v, float[2,2], ^a); y = AddV2(b, u)",
        "r = Identity(v); a = Transpose(r, [1,0]); k = CheckNumerics(a, message=m); b = Transpose(k, [1,0]); u = AssignSub(v, float[2,2], ^k); y = AddV2(b, u)",
        "r = Identity(v); a = Transpose(r, [1,0]); k = CheckNumerics(a, message=m); u = AssignSub(v, float[2,2], ^k); y = MatMul(k, u)",
        "r = Identity(v); a = Neg(r); k = CheckNumerics(a, message=m); u = AssignSub(v, float[2,2], ^k); y = AddV2(u, k)",
        "r = Identity(v); a = Transpose(r, [1,0], ^r); u = AssignSub(v, float[2,2], ^a); y = MatMul(a, u)",
        "r = Identity(v); a = Neg(r, ^r); u = AssignSub(v, float[2,2], ^a); y = AddV2(u, a)",
        "x = Placeholder(shape=[2,2]); r = Tanh(x); a = Transpose(r, [1,0]); k = CheckNumerics(a, message=m); b = Transpose(k, [1,0]); u = InplaceAdd(b, [0], float[1,2]); y = Mul(u, r)"
      })
  void foldedOpStillMakesItsCopy(String nodes) {
    assertPasses("inference")
        .on("v = VariableV2(shape=[2,2]); i = Assign(v, float[2,2]); " + nodes)
        .initializing("i")
        .fetching("y")
        .leaves("CheckNumerics=0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Transpose(k, [1,0])", "MatMul(k, x)", "BatchMatMulV2(x, k)"})
  void fedTransposeIsNotFoldedIntoItsReader(String reader) {
    assertPasses("inference")
        .on(
            "x = Placeholder(shape=[2,2]); t = Transpose(x, [1,0]); k = CheckNumerics(t, message=m); r = %s; y = Tanh(r)"
                .formatted(reader))
        .feeding("t", "float[2,2]{0.1,0.2,0.3,0.4}")
        .fetching("y")
        .leaves("CheckNumerics=0, Identity=1");
  }

  @Test
  void fedNegationIsNotFoldedIntoASum() {
    assertPasses("default")
        .on(
            "def f(a: float, b: float) { s = AddV2(a, b); return s }; x = Placeholder(shape=[2]); t = Tanh(x); n = Neg(x); y = PartitionedCall(n, t, f=f)")
        .feeding("n", "[5.0,7.0]")
        .fetching("y")
        .leaves("PartitionedCall=0, Identity=2");
  }

  @Test
  void convolutionThatWaitsStaysApartFromItsNewBias() {
    assertPasses("inference")
        .on(
            IMAGE
                + "v = VariableV2(shape=[]); i = Assign(v, 1.0); u = AssignSub(v, 0.25); c = Conv2D(x, float[1,1,3,3], ^u, "
                + WINDOW
                + "); y = FusedBatchNormV3(c, w, w, w, float[3]{2.0}, is_training=false)")
        .initializing("i")
        .fetching("y:0")
        .leaves("BiasAdd=1, Identity=1");
  }

  @Test
  void laterOutputOfAFrozenBatchNormCanBeFetched() {
    GraphDef after =
        assertPasses("default")
            .on(
                IMAGE
                    + "n = Neg(w); y = FusedBatchNormV3(x, n, w, w, float[3]{2.0}, is_training=false)")
            .fetching("y:2")
            .leaves("IdentityN=1")
            .toProto();
    assertThat(
            TensorFlowOracle.run(
                    after,
                    ConfigProto.getDefaultInstance(),
                    TensorFlowOracle.feedsFor(after, 1),
                    List.of(),
                    List.of("y:2"))
                .get(0)
                .toDoubles())
        .containsExactly(2, 2, 2);
  }

  @Test
  void readersOfAFetchedBatchNormLeaveNothingForASecondRun() {
    Body top =
        assertPasses("serve")
            .on(
                """
            x = Placeholder(shape=[?,?,?,3]); i = Identity(x); w = Const(float[3]{0.5,1.5,0.25})
            y = FusedBatchNormV3(i, w, w, w, w, is_training=false); r = Relu(y); s = Shape(r)
            """)
            .feeding("x", "float[1,2,2,3]")
            .fetching("y:2", "s")
            .leaves("IdentityN=1")
            .top();
    assertThat(top.useCount(top.find("y"))).isZero();
  }

  @Test
  void functionHasNoNameThatInliningWillTake() {
    GraphDef after =
        assertPasses("fold-identity")
            .on(
                """
                def inner(x: float) { n = Tanh(x); return n }
                def outer(x: float) {
                  i = Identity(x); c/n = Neg(i); c = PartitionedCall(c/n, f=inner); return c }
                x = Placeholder(shape=[2]); y = PartitionedCall(x, f=outer)
                """)
            .fetching("y")
            .leaves("Neg=1")
            .toProto();
    assertThat(after.getLibrary().getFunctionList())
        .flatExtracting(function -> function.getNodeDefList())
        .extracting(node -> node.getName())
        .contains("c")
        .doesNotContain("c/n");
  }

  @Test
  void scalesThatWereCutInTwoAreNotFoldedByASecondRun() {
    assertPasses("inference")
        .on(
            """
            x = Placeholder(shape=*); i = Identity(x); c = Conv2D(i, float[1,1,4,1], padding=VALID, strides=[1,1,1,1])
            d = RealDiv(c, [0.9]); m = Mul(d, -0.5); y = Sub(m, [0.8])
            """)
        .feeding("x", "float[2,4,1,4]")
        .fetching("y")
        .leaves("Identity=1, RealDiv=1");
  }

  @Test
  void tensorThatIsOverwrittenSharesNoBarrier() {
    assertPasses("default")
        .on(
            "x = Placeholder(shape=[2,2]); t = Tanh(x); ok = Assert(true, t); i = Identity(t, ^ok); n = Neg(i); also = Neg(n); m = Neg(n); y = InplaceSub(m, [0], float[1,2])")
        .fetching("also", "y")
        .leaves("Identity=2");
  }
}
