package dev.graphmill.audit.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.engine.FrozenGraph;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.reader.ModelReader;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.Registry;
import dev.graphmill.testing.SavedModels;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.MetaGraphDef;

/** The corners of the rules for servers. ServingTest holds the main cases against TensorFlow. */
class ServingRulesTest {
  private static final String X = "x = Placeholder(shape=[2,4]); ";
  private static final String NOISE = "s = Shape(x); u = RandomUniform(s, dtype=float); ";
  private static final String DROPOUT =
      NOISE + "m = GreaterEqual(u, 0.5); k = Mul(x, 2.0); d = SelectV2(m, k, 0.0); ";
  private static final String SEED =
      "v = VarHandleOp(dtype=int32, shape=[2]); r = ReadVariableOp(v, dtype=int32); ";
  private static final String TABLE =
      "t = HashTableV2(key_dtype=string, value_dtype=float, shared_name=\"t\"); fill = LookupTableImportV2(t, [\"a\"], [1.0]); ";

  @TempDir Path folder;

  private Collected audit(MetaGraphDef.Builder... graphs) throws IOException {
    return SavedModels.auditForServer(SavedModels.write(folder, graphs));
  }

  private static MetaGraphDef.Builder model(String graph) {
    return SavedModels.of(
        X
            + graph
                .replace("DROPOUT", DROPOUT)
                .replace("NOISE", NOISE)
                .replace("TABLE", TABLE)
                .replace("SEED", SEED));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      serves | unfed-placeholder | | y = Neg(x, ^x)
      wont-serve | unfed-placeholder | error | p = Placeholder(); y = Neg(x, ^p)
      wont-serve | unfed-placeholder | error | p = Placeholder(); b = Placeholder(dtype=bool); w = Switch(p, b); n = Neg(w); y = Merge(n, w:1)
      may-fail | unfed-placeholder | warning | p = Placeholder(); a = Switch(p, false); b = Switch(x, false); y = Merge(b, a:1)
      wont-serve | empty-table | error | TABLE y = LookupTableFindV2(t, "a", 0.0)
      serves | empty-table | | TABLE y = LookupTableFindV2(t, "a", 0.0, ^fill)
      serves | empty-table | | TABLE same = HashTableV2(key_dtype=string, value_dtype=float, shared_name="t"); y = LookupTableFindV2(same, "a", 0.0, ^fill)
      serves | empty-table | | t = MutableHashTableV2(key_dtype=string, value_dtype=float); y = LookupTableFindV2(t, "a", 0.0)
      may-fail | no-cpu-kernel | warning | i = Reshape(x, [1,2,2,2]); y = AvgPool(i, ksize=[1,1,1,1], strides=[1,1,1,1], padding=SAME, data_format=NCHW)
      wont-serve | target-blocker | error | y = PyFunc(x, token="f", Tout=[float])
      serves | unknown-op | | y = SentencepieceTokenizeOp(x)
      serves | unknown-op | | y = SimpleMLInferenceOpWithHandle(x)
      wont-serve | unknown-op | error | y = MyOp(x)
      wont-serve | shape-error | error | y = MatMul(x, x)
      serves | shape-error | info | unread = MatMul(x, x); y = Neg(x)
      may-fail | shape-error | warning | w = Switch(x, true); i = Identity(w); m = MatMul(x, x, ^i); y = Merge(m, w:1)
      wont-serve | deprecated-op | error | y = BatchCholesky(x)
      serves | deprecated-op | info | unread = BatchCholesky(x); y = Neg(x)
      serves | random-output | warning | DROPOUT y = Neg(d)
      serves | random-output | warning | NOISE k = PlaceholderWithDefault(0.8, shape=[]); a = Add(k, u); m = Floor(a); q = RealDiv(x, k); y = Mul(q, m)
      serves | random-output | | NOISE k = PlaceholderWithDefault(1.0, shape=[]); a = Add(k, u); m = Floor(a); q = RealDiv(x, k); y = Mul(q, m)
      serves | random-output | | DROPOUT y = Neg(x, ^d)
      serves | random-output | | DROPOUT b = PlaceholderWithDefault(false, shape=[]); on = Switch(d, b); off = Switch(x, b); y = Merge(off, on:1)
      serves | random-output | warning | DROPOUT b = PlaceholderWithDefault(true, shape=[]); on = Switch(d, b); off = Switch(x, b); y = Merge(off, on:1)
      serves | random-output | | def on(x: float) { DROPOUT return d }; def off(x: float) { return x }; b = Less(x, 0.0); y = If(b, x, then_branch=on, else_branch=off)
      serves | random-output | warning | NOISE b = Less(u, 0.5); m = Cast(b, DstT=float); k = Mul(x, 2.0); y = Mul(k, m)
      serves | random-output | warning | NOISE a = Add(0.8, u); m = Floor(a); k = Mul(x, m); y = RealDiv(k, 0.8)
      serves | random-output | warning | NOISE m = GreaterEqual(u, 0.8984375); k = Mul(x, 10.0); y = SelectV2(m, k, 0.0)
      serves | random-output | info | NOISE m = GreaterEqual(u, 0.5); k = Mul(x, 3.0); y = SelectV2(m, k, 0.0)
      serves | random-output | info | i = Reshape(x, [1,2,4,1]); y = FractionalMaxPool(i, pooling_ratio=[1.0,1.0,1.5,1.0])
      serves | random-output | | i = Reshape(x, [1,2,4,1]); y = FractionalMaxPool(i, pooling_ratio=[1.0,1.0,1.5,1.0], deterministic=true)
      wont-serve | no-cpu-kernel | error | i = Reshape(x, [1,2,2,2]); y = Conv(i, float[1,1,2,2], strides=[1,1,1,1], padding=SAME, data_format=CHANNELS_FIRST)
      serves | unknown-op | info | def f(a: float) { b = MyOp(a); return a }; unread = PartitionedCall(x, f=f); y = Neg(x)
      serves | deprecated-op | info | def f(a: float) { unread = BatchCholesky(a); return a }; y = PartitionedCall(x, f=f)
      wont-serve | invalid-attr | error | y = BiasAdd(x, float[4], data_format=W)
      serves | invalid-attr | info | unread = BiasAdd(x, float[4], data_format=W); y = Neg(x)
      serves | random-output | info | NOISE y = AddV2(x, u)
      serves | random-output | | NOISE y = Shape(u)
      serves | random-output | | NOISE n = ShapeN(x, u); y = Fill(n:1, 1.0)
      serves | random-output | | NOISE a = Size(u); b = Rank(u); y = AddV2(a, b)
      serves | random-output | | NOISE a = AddV2(x, u); z = ZerosLike(a); o = OnesLike(u); y = AddV2(z, o)
      serves | random-output | | DROPOUT y = ZerosLike(d)
      serves | random-output | | def f(a: float) { z = OnesLike(a); return z }; NOISE y = PartitionedCall(u, f=f)
      serves | random-output | info | NOISE z = ZerosLike(u); y = AddV2(z, u)
      serves | random-output | info | NOISE m = Less(u, 0.5); w = Where(m); n = Neg(w); y = Shape(n)
      serves | random-output | info | n = RandomUniformInt([2], 1, 4); t = Tile(x, n); y = ZerosLike(t)
      serves | random-output | | s = Shape(x); u = StatelessRandomNormal(s, [1,2]); y = AddV2(x, u)
      """)
  void verdictFollowsTheFinding(String verdict, String rule, String severity, String graph)
      throws IOException {
    Collected rows = audit(model(graph));
    assertThat(
            SavedModels.findings(rows, rule).stream()
                .map(found -> found.split(" ", 2)[0])
                .distinct())
        .containsExactlyElementsOf(Stream.ofNullable(severity).toList());
    assertThat(rows.column("models", "serving_verdict")).containsExactly(verdict);
  }

  @Test
  void wrongStatedShapeStopsOnlyTheImporter() throws IOException {
    MetaGraphDef.Builder stated = model("y = Neg(x)");
    AttrValue.Builder scalar = AttrValue.newBuilder();
    scalar.getListBuilder().addShapeBuilder();
    stated.getGraphDefBuilder().getNodeBuilder(1).putAttr("_output_shapes", scalar.build());
    ModelSource source = SavedModels.write(folder, stated);
    assertThat(SavedModels.findings(Registry.audit(source), "shape-error"))
        .singleElement()
        .asString()
        .startsWith("error");
    assertThat(SavedModels.auditForServer(source).column("models", "serving_verdict"))
        .containsExactly("may-fail");
  }

  @Test
  void serverIgnoresTheCollectionOfTableInitializers() throws IOException {
    String graph = "TABLE y = LookupTableFindV2(t, \"a\", 0.0)";
    assertThat(
            SavedModels.findings(
                audit(SavedModels.listing(model(graph), "table_initializer", "fill")),
                "empty-table"))
        .hasSize(1);
    assertThat(
            SavedModels.findings(
                audit(SavedModels.listing(model(graph), "legacy_init_op", "fill")), "empty-table"))
        .isEmpty();
    assertThat(
            SavedModels.findings(
                audit(SavedModels.listing(model(graph), "legacy_init_op", "fill", "t")),
                "bad-init-op"))
        .singleElement()
        .asString()
        .contains("2 init ops");
  }

  @Test
  void faultInTheTrainingGraphDoesNotStopTheServer() throws IOException {
    MetaGraphDef.Builder training = model("y = MyOp(x); r = CudnnRNN(x, x, x, x)");
    training.getMetaInfoDefBuilder().setTags(0, "train");
    Collected rows = audit(training, model("y = Neg(x)"));
    assertThat(SavedModels.findings(rows, "unknown-op"))
        .singleElement()
        .asString()
        .startsWith("warning");
    assertThat(rows.column("models", "serving_verdict")).containsExactly("serves");
  }

  @Test
  void onlyASavedModelThatWasReadServes() throws IOException {
    ModelSource graph = ModelSource.of("a.pb", GraphText.parse(X + "y = Neg(x)").toByteArray());
    assertThat(SavedModels.auditForServer(graph).column("models", "serving_verdict"))
        .containsExactly("wont-serve");
    assertThat(Registry.audit(graph).column("models", "serving_verdict")).containsOnlyNulls();
    ModelSource empty = ModelSource.of("a.pb", new byte[0]);
    assertThat(SavedModels.auditForServer(empty).column("models", "serving_verdict"))
        .containsExactly("unknown");
  }

  @Test
  void missingSignatureIsAnErrorOnlyForAServer() throws IOException {
    ModelSource source = SavedModels.write(folder, model("y = Neg(x)").clearSignatureDef());
    assertThat(SavedModels.findings(Registry.audit(source), "bad-signature"))
        .singleElement()
        .asString()
        .startsWith("warning");
    assertThat(SavedModels.findings(SavedModels.auditForServer(source), "bad-signature"))
        .singleElement()
        .asString()
        .startsWith("error");
  }

  @ParameterizedTest
  @CsvSource({"tf-2.14,1", "tf-2.15,0"})
  void releaseRefusesAGraphThatAsksForANewerOne(String target, int blockers) throws IOException {
    MetaGraphDef.Builder model = model("y = Neg(x)");
    model.getGraphDefBuilder().getVersionsBuilder().setMinConsumer(1645);
    MillPlan plan =
        MillPlan.parse(List.of("findings"), null, Map.of("audit.target", target), List.of(), false);
    assertThat(
            SavedModels.findings(
                Collected.from(plan, SavedModels.write(folder, model)), "target-blocker"))
        .hasSize(blockers);
  }

  @Test
  void plainGraphListsThePlaceholderThatItsSignatureForgot() throws IOException {
    ModelSource source =
        SavedModels.write(
            folder, model("p = Placeholder(); unused = Placeholder(); y = Mul(x, p)"));
    FrozenGraph frozen =
        FrozenGraph.of(
            new ModelReader().readGraphs(source),
            source.folder(),
            source.path(),
            null,
            Endpoints.NONE);
    assertThat(frozen.inputs().values()).containsExactly("x:0", "p:0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      0 | SEED y = StatelessRandomNormal([2,4], r)
      1 | SEED w = AssignAddVariableOp(v, [0,1], dtype=int32); y = StatelessRandomNormal([2,4], r, ^w)
      0 | SEED w = AssignAddVariableOp(v, [0,1], dtype=int32); y = StatelessRandomNormal([2,4], [1,2], ^r, ^w)
      0 | SEED w = AssignAddVariableOp(v, [0,1], dtype=int32); s = Shape(r); y = StatelessRandomNormal(s, [1,2], ^w)
      1 | def f(seed: int32) { n = StatelessRandomNormal([2,4], seed); return n }; SEED w = AssignAddVariableOp(v, [0,1], dtype=int32); y = PartitionedCall(r, ^w, f=f)
      """)
  void statelessDrawIsRandomOnlyIfItsSeedChanges(int findings, String graph) throws IOException {
    assertThat(SavedModels.findings(audit(model(graph)), "random-output")).hasSize(findings);
  }
}
