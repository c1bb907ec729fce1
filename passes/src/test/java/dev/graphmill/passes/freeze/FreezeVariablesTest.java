package dev.graphmill.passes.freeze;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.graphmill.engine.KeptCompanions;
import dev.graphmill.engine.Mill;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Body;
import dev.graphmill.io.Companions;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.io.checkpoint.TrimmedCheckpoint;
import dev.graphmill.io.formats.Formats;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.TensorFlowOracle;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.CollectionDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SavedModel;
import org.tensorflow.proto.SaverDef;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

/** Each model is saved by real TensorFlow, frozen, and then run without its checkpoint. */
class FreezeVariablesTest {
  private static final String VARIABLE =
      """
      x = Placeholder(shape=[2]); v = VarHandleOp(shape=[2], shared_name=v)
      set = AssignVariableOp(v, [3.0,5.0]); file = Const("%s"); value = ReadVariableOp(v)
      save = SaveV2(file, ["w"], [""], value)
      stored = RestoreV2(file, ["w"], [""], dtypes=[float]); restore = AssignVariableOp(v, stored)
      """;

  @TempDir Path folder;
  private final Collected rows = new Collected();
  private final Map<String, String> options = new HashMap<>();
  private GraphDef original;
  private ModelFile rewritten;

  private ModelGraph freeze(String functions, String serving) throws IOException {
    return freeze(functions, serving, "restore");
  }

  private ModelGraph freeze(String functions, String serving, String restore) throws IOException {
    original =
        GraphText.parse(
            functions + "\n" + VARIABLE.formatted(folder.resolve("variables/variables")) + serving);
    List<String> saving =
        serving.contains("saveBoth") ? List.of("set", "saveBoth") : List.of("set", "save");
    TensorFlowOracle.run(original, Map.of(), saving, List.of("file"));
    SavedModel.Builder model = SavedModel.newBuilder();
    MetaGraphDef.Builder meta = model.addMetaGraphsBuilder().setGraphDef(original);
    meta.getSaverDefBuilder().setFilenameTensorName("file:0").setRestoreOpName(restore);
    CollectionDef.Builder saved = CollectionDef.newBuilder();
    saved.getNodeListBuilder().addValue("file");
    meta.putCollectionDef("saveable_objects", saved.build());
    meta.putSignatureDef(
        "serve",
        SignatureDef.newBuilder()
            .putInputs("x", tensor("x:0"))
            .putOutputs("y", tensor("y:0"))
            .build());
    Files.write(folder.resolve("saved_model.pb"), model.build().toByteArray());
    return rewrite();
  }

  private ModelGraph rewrite() throws IOException {
    rewritten =
        new Mill(
                MillPlan.parse(
                    List.of("pass_stats", "pass_notes"),
                    "freeze-variables,default",
                    options,
                    List.of(),
                    false))
            .process(ModelSource.of(folder.resolve("saved_model.pb")), Endpoints.NONE, rows)
            .rewritten();
    return rewritten.graphs().get(0);
  }

  private static TensorInfo tensor(String name) {
    return TensorInfo.newBuilder().setName(name).build();
  }

  private void assertFrozen(ModelGraph frozen) {
    assertThat(rows.rows("errors")).isEmpty();
    assertThat(frozen.meta().withoutGraph().hasSaverDef()).isFalse();
    assertThat(frozen.meta().withoutGraph().getCollectionDefMap())
        .as("what the loader would try to make a saver for")
        .isEmpty();
    assertThat(frozen.graph().opCounts()).noneMatch(count -> count.op().contains("Var"));
    Map<String, Tensor> feeds = TensorFlowOracle.feedsFor(original, 1);
    TensorFlowOracle.assertSame(
        TensorFlowOracle.run(original, feeds, List.of("restore"), List.of("y")),
        TensorFlowOracle.run(frozen.graph().toProto(), feeds, List.of(), List.of("y")),
        0);
  }

  @Test
  void readsAndGathersInCallsBecomeConstants() throws IOException {
    assertFrozen(
        freeze(
            "def f(a: float, h: resource) { r = ReadVariableOp(h); g = ResourceGather(h, 1); m = Mul(a, r); b = Sub(m, g); return b }",
            "y = StatefulPartitionedCall(x, v, f=f)"));
  }

  @Test
  void weightsFoldInAFunctionWithTwoCallers() throws IOException {
    ModelGraph frozen =
        freeze(
            "def f(a: float, h: resource) { r = ReadVariableOp(h); n = Neg(r); b = Mul(a, n); return b, ^r }",
            "c = StatefulPartitionedCall(x, v, f=f); y = StatefulPartitionedCall(c, v, f=f)");
    assertFrozen(frozen);
    assertThat(frozen.graph().opCounts())
        .noneMatch(count -> List.of("Neg", "Identity").contains(count.op()));
  }

  @Test
  void handleThatRidesThroughALoopBecomesAValue() throws IOException {
    assertFrozen(
        freeze(
            """
            def test(i: int32, a: float, h: resource) { c = Less(i, 2); return c }
            def step(i: int32, a: float, h: resource) { j = AddV2(i, 1); r = ReadVariableOp(h); b = Mul(a, r); return j, b, h }
            """,
            "w = While(0, x, v, cond=test, body=step); r = ReadVariableOp(w:2); y = Sub(w:1, r)"));
  }

  @Test
  void variableThatASignatureWritesStays() throws IOException {
    ModelGraph model = freeze("", "u = AssignAddVariableOp(v, x); y = ReadVariableOp(v, ^u)");
    assertThat(rows.column("pass_stats", "declined_reasons")).contains("not-only-read=1");
    assertThat(model.meta().withoutGraph().hasSaverDef()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void saverStaysForAVariableThatIsReadUnderItsSharedName(boolean inPart) throws IOException {
    options.put("freeze-variables.in-part", String.valueOf(inPart));
    ModelGraph model =
        freeze(
            "def f() { h = VarHandleOp(shape=[2], shared_name=v); r = ReadVariableOp(h); return r }",
            """
            w = VarHandleOp(shape=[2], shared_name=w); again = RestoreV2(file, ["w"], [""], dtypes=[float])
            also = AssignVariableOp(w, again); both = NoOp(^restore, ^also)
            c = StatefulPartitionedCall(f=f); r = ReadVariableOp(w); y = Mul(c, r)
            """,
            "both");
    assertThat(model.graph().top().find("w/frozen") != Body.NONE).isEqualTo(inPart);
    assertThat(rows.column("pass_notes", "key")).isEqualTo(inPart ? List.of() : List.of("warning"));
    assertThat(model.meta().withoutGraph().hasSaverDef()).isTrue();
  }

  @Test
  void warnsOfWeightsThatWillLoadSlowly() throws IOException {
    ModelGraph model =
        freeze(
            "",
            """
            big = VarHandleOp(shape=[25000001], shared_name=big); ones = Fill([25000001], 1.0)
            saveBoth = SaveV2(file, ["big"], [""], ones, ^save)
            again = RestoreV2(file, ["big"], [""], dtypes=[float]); also = AssignVariableOp(big, again)
            g = ResourceGather(big, [7,9999]); y = Add(x, g)
            """,
            "also");
    assertThat(model.meta().withoutGraph().hasSaverDef()).isFalse();
    assertThat(rows.column("pass_notes", "value").toString()).contains("froze over 100 MB");
  }

  /** Beside v, a variable of 40 kB, which is past the limit that this sets. */
  private ModelGraph freezeWithLarge(String serving) throws IOException {
    options.put("freeze-variables.max-bytes", "30000");
    return freeze(
        "",
        """
        big = VarHandleOp(shape=[10000], shared_name=big); ramp = Range(0.0, 10000.0, 1.0)
        saveBoth = SaveV2(file, ["w", "big"], ["", ""], [3.0,5.0], ramp, ^save)
        again = RestoreV2(file, ["big"], [""], dtypes=[float]); also = AssignVariableOp(big, again)
        both = NoOp(^restore, ^also); small = ReadVariableOp(v); m = Mul(x, small)
        """
            + serving,
        "both");
  }

  @Test
  void largestWeightStaysAVariableInACheckpointOfItsOwn(@TempDir Path exported) throws IOException {
    ModelGraph model = freezeWithLarge("g = ResourceGather(big, [7,9999]); y = Add(m, g)");
    assertThat(rows.rows("errors")).isEmpty();
    assertThat(rows.column("pass_notes", "value").toString()).contains("largest weights");
    assertThat(model.graph().top().find("v")).isEqualTo(Body.NONE);

    TrimmedCheckpoint trimmed = keptCompanions().trimmed();
    writeTo(exported, trimmed);
    assertThat(Checkpoint.in(ModelFolder.of(exported)).entries()).containsOnlyKeys("big");
    Map<String, Tensor> feeds = new HashMap<>(TensorFlowOracle.feedsFor(original, 1));
    List<Tensor> expected = TensorFlowOracle.run(original, feeds, List.of("both"), List.of("y"));
    SaverDef saver = model.meta().withoutGraph().getSaverDef();
    GraphDef.Builder frozen = model.graph().toProto().toBuilder();
    Tensor prefix =
        Tensor.ofStrings(
            new long[0],
            exported
                .resolve(Checkpoint.SAVED_MODEL_PREFIX)
                .toString()
                .getBytes(StandardCharsets.UTF_8));
    frozen.getNodeBuilderList().stream()
        .filter(node -> saver.getFilenameTensorName().equals(node.getName() + ":0"))
        .forEach(
            node ->
                node.putAttr(
                    "value",
                    AttrValue.newBuilder().setTensor(TensorProtos.toProto(prefix)).build()));
    TensorFlowOracle.assertSame(
        expected,
        TensorFlowOracle.run(
            frozen.build(), feeds, List.of(saver.getRestoreOpName()), List.of("y")),
        0);

    Path shard = folder.resolve("variables/variables.data-00000-of-00001");
    Files.write(shard, new byte[(int) Files.size(shard)]);
    assertThatThrownBy(() -> writeTo(exported, trimmed)).hasMessageContaining("fails its checksum");
  }

  @Test
  void checkpointStaysWholeForALargeVariableThatIsWritten() throws IOException {
    ModelGraph model =
        freezeWithLarge("bump = AssignAddVariableOp(big, ramp); y = Identity(m, ^bump)");
    assertThat(model.meta().withoutGraph().getSaverDef().getRestoreOpName()).isEqualTo("both");
    assertThat(keptCompanions().trimmed()).isNull();
  }

  @Test
  void checkpointStaysWholeForASecondGraphFile() throws IOException {
    freezeWithLarge("g = ResourceGather(big, [7,9999]); y = Add(m, g)");
    Files.writeString(folder.resolve("saved_model.pbtxt"), "");
    assertThat(keptCompanions().trimmed()).isNull();
  }

  private KeptCompanions keptCompanions() throws IOException {
    Companions companions = Formats.companionsOf("saved_model.pb");
    ModelFolder beside = ModelFolder.of(folder);
    return KeptCompanions.all(companions, beside)
        .after(rewritten, rewritten::originalGraphs, companions, beside);
  }

  private static void writeTo(Path model, TrimmedCheckpoint checkpoint) throws IOException {
    Files.createDirectories(model.resolve("variables"));
    for (String file : checkpoint.sizes().keySet()) {
      try (OutputStream out = Files.newOutputStream(model.resolve(file))) {
        checkpoint.write(file, out);
      }
    }
  }

  @Test
  void damagedShardIsAnErrorAndTheOriginalIsKept() throws IOException {
    freeze("", "y = ReadVariableOp(v)");
    Files.write(folder.resolve("variables/variables.data-00000-of-00001"), new byte[8]);
    assertThat(rewrite().isEdited()).isFalse();
    assertThat(rows.column("errors", "code")).containsExactly("BAD_CHECKPOINT");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "300 2 0,100:-", "300 2 90,140:1,1"})
  void slicesAreReadAsTensorFlowReadsThem(String slice) {
    GraphDef graph =
        GraphText.parse(
            "file = Const(\""
                + folder.resolve("model.ckpt")
                + "\"); a = Const(float[100,2]); b = Const(float[130,2]); c = Const(float[70,2]); n = Neg(b);"
                + "save = SaveV2(file, [\"w\",\"w\",\"w\"], [\"300 2 230,70:-\",\"300 2 0,100:-\",\"300 2 100,130:-\"], c, a, n);"
                + "y = RestoreV2(file, [\"w\"], [\""
                + slice
                + "\"], dtypes=[float])");
    Tensor expected = TensorFlowOracle.run(graph, Map.of(), List.of("save"), List.of("y")).get(0);
    assertThat(
            Checkpoint.in(ModelFolder.of(folder), Checkpoint.prefixOf("a/model.ckpt.meta"))
                .read("w", slice))
        .isEqualTo(expected);
  }
}
