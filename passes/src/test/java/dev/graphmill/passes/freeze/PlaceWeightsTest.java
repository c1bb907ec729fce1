package dev.graphmill.passes.freeze;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.engine.Mill;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.io.Extent;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.OutputForm;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.ops.Ops;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.TensorFlowOracle;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.proto.BundleEntryProto;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SavedModel;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

/**
 * Each model is saved by real TensorFlow, rewritten with a low limit, and verified with its new
 * checkpoint.
 */
class PlaceWeightsTest {
  /** A matrix of 16 kB in the variable w, and a vector in b. */
  private static final String WEIGHTS =
      """
      x = Placeholder(shape=[?,64]); file = Const("%s")
      w = VarHandleOp(shape=[64,64], shared_name=w); b = VarHandleOp(shape=[64], shared_name=b)
      stored = RestoreV2(file, ["w", "b"], ["", ""], dtypes=[float,float])
      setW = AssignVariableOp(w, stored); setB = AssignVariableOp(b, stored:1)
      matrix = ReadVariableOp(w); bias = ReadVariableOp(b)
      """;

  private static final String LOOP =
      """
        def test(i: int32, n: int32, a: float, h: resource) { c = Less(i, n); return c }
        def step(i: int32, n: int32, a: float, h: resource) { j = AddV2(i, 1); r = ReadVariableOp(h); p = MatMul(a, r); t = Tanh(p); return j, n, t, h }
        """;

  private static final String SAVER =
      """
      save = SaveV2(file, ["w", "b"], ["", ""], float[64,64], float[64]); restore = NoOp(^setW, ^setB)
      """;

  private static final String DENSE = "p = MatMul(x, matrix); y = BiasAdd(p, bias)";

  @TempDir Path folder;
  private Collected rows;
  private ModelFile result;

  private void save(String functions, String nodes) throws IOException {
    GraphDef graph =
        GraphText.parse(
            functions + "\n" + WEIGHTS.formatted(folder.resolve("variables/variables")) + nodes);
    TensorFlowOracle.run(graph, Map.of(), List.of("save"), List.of("file"));
    SavedModel.Builder model = SavedModel.newBuilder();
    MetaGraphDef.Builder meta = model.addMetaGraphsBuilder().setGraphDef(graph);
    meta.getSaverDefBuilder().setFilenameTensorName("file:0").setRestoreOpName("restore");
    meta.putSignatureDef(
        "serve",
        SignatureDef.newBuilder()
            .putInputs("x", TensorInfo.newBuilder().setName("x:0").build())
            .putOutputs("y", TensorInfo.newBuilder().setName("y:0").build())
            .build());
    Files.write(folder.resolve("saved_model.pb"), model.build().toByteArray());
  }

  private Graph rewrite(String passes, String... settings) throws IOException {
    Map<String, String> options = new HashMap<>(Map.of("freeze-variables.max-bytes", "1000"));
    Arrays.stream(settings)
        .forEach(setting -> options.put(setting.split("=", 2)[0], setting.split("=", 2)[1]));
    rows = new Collected();
    result =
        new Mill(
                MillPlan.parse(List.of("rewrites", "pass_notes"), passes, options, List.of(), true))
            .process(ModelSource.of(folder.resolve("saved_model.pb")), Endpoints.NONE, rows)
            .rewritten();
    return result.graphs().get(0).graph();
  }

  private Graph verified(String passes, String... settings) throws IOException {
    Graph graph = rewrite(passes, settings);
    assertThat(rows.rows("errors")).isEmpty();
    assertThat(rows.rows("rewrites").get(0))
        .containsEntry("status", "optimized")
        .containsEntry("verified", "equal");
    return graph;
  }

  private Checkpoint newCheckpoint() {
    return Checkpoint.in(result.folderOver(ModelFolder.of(folder)));
  }

  private List<Extent> shard() {
    return result.newCheckpoint().files().get("variables/variables.data-00000-of-00001");
  }

  private Object note(String key) {
    return rows.rows("pass_notes").stream()
        .filter(row -> row.get("key").equals(key))
        .findFirst()
        .orElseThrow()
        .get("value");
  }

  private static long count(Graph graph, String op) {
    return graph.opCounts().stream()
        .filter(count -> count.op().equals(op))
        .mapToLong(count -> count.nodes() + count.functionNodes())
        .sum();
  }

  @Test
  void smallModelStaysFullyFrozen() throws IOException {
    save("", SAVER + DENSE);

    assertThat(count(verified("serve", "freeze-variables.max-bytes=auto"), "VarHandleOp")).isZero();
    assertThat(result.newCheckpoint()).isNull();
    assertThat(note("weights")).isEqualTo("constants");
  }

  @Test
  void weightThatNoPassChangesIsAStretchOfTheOriginal() throws IOException {
    save("", SAVER + DENSE);

    assertThat(count(verified("serve"), "VarHandleOp")).isOne();
    assertThat(shard()).singleElement().isInstanceOf(Extent.InOriginal.class);
    assertThat(note("weights")).isEqualTo("checkpoint");
    assertThat(note("checkpoint_bytes")).isEqualTo("16384");
  }

  @Test
  void passesFoldIntoAWeightThatIsOutsideTheGraph() throws IOException {
    save("", SAVER + "p = MatMul(x, matrix); y = Mul(p, bias)");

    assertThat(count(verified("serve"), "Mul")).isZero();
    assertThat(shard()).singleElement().isInstanceOf(Extent.InScratch.class);
  }

  @Test
  void weightPastTheLimitOnReadingIsPlacedAsItIs() throws IOException {
    save("", SAVER + "p = MatMul(x, matrix); y = Mul(p, bias)");

    assertThat(count(verified("serve", "freeze-variables.max-read-bytes=9000"), "Mul")).isOne();
    assertThat(note("warning").toString()).contains("max-read-bytes");
  }

  @Test
  void equalWeightsAreStoredOnce() throws IOException {
    save(
        "",
        """
        twin = VarHandleOp(shape=[64,64], shared_name=twin); again = RestoreV2(file, ["twin"], [""], dtypes=[float])
        setTwin = AssignVariableOp(twin, again); restore = NoOp(^setW, ^setB, ^setTwin); values = Const(float[64,64])
        save = SaveV2(file, ["w", "b", "twin"], ["", "", ""], values, float[64], values)
        second = ReadVariableOp(twin); p = MatMul(x, matrix); t = Tanh(p); y = MatMul(t, second)
        """);

    assertThat(count(verified("serve"), "VarHandleOp")).isOne();
  }

  @Test
  void weightThatSankIntoALoopComesFromTheCheckpoint() throws IOException {
    save(
        LOOP,
        SAVER
            + "size = Size(x); rounds = Minimum(size, 3); loop = While(0, rounds, x, w, cond=test, body=step); y = Identity(loop:2)");

    assertThat(verified("serve").serialize().size()).isLessThan(8000);
    assertThat(newCheckpoint().entries()).hasSize(1);
  }

  @Test
  void loopGetsTheHandleOfAWeightThatIsAlsoReadOutsideIt() throws IOException {
    save(
        LOOP,
        SAVER
            + "size = Size(x); rounds = Minimum(size, 3); loop = While(0, rounds, x, w, cond=test, body=step); y = MatMul(loop:2, matrix)");

    Body top = verified("serve").top();
    assertThat(top.attrs(top.find("loop")).types("T"))
        .containsOnlyOnce(DataType.DT_FLOAT, DataType.DT_RESOURCE);
    assertThat(newCheckpoint().entries()).hasSize(1);
  }

  @Test
  void loopGetsTheHandleThroughAFunctionThatTwoWrappersShare() throws IOException {
    save(
        """
 def test(i: int32, n: int32, a: float, h: resource) { c = Less(i, n); return c }
 def step(i: int32, n: int32, a: float, h: resource) { j = AddV2(i, 1); r = ReadVariableOp(h); p = MatMul(a, r); t = Tanh(p); return j, n, t, h }
 def model(a: float, h: resource) { s = Size(a); n = Minimum(s, 3); loop = While(0, n, a, h, cond=test, body=step); r = ReadVariableOp(h); p = MatMul(loop:2, r); return p, ^loop }
 def wrapper(a: float, h: resource) { n = Neg(a); m = StatefulPartitionedCall(n, h, f=model); return m }
 """,
        SAVER
            + "a = StatefulPartitionedCall(x, w, f=model); t = Tanh(a); c = StatefulPartitionedCall(t, w, f=wrapper); u = Tanh(c); y = StatefulPartitionedCall(u, w, f=wrapper)");

    assertThat(
            verified("serve").bodies().stream()
                .flatMap(
                    body ->
                        Arrays.stream(body.nodesWithOp(Ops.WHILE))
                            .mapToObj(loop -> body.attrs(loop).types("T"))))
        .isNotEmpty()
        .allSatisfy(
            types -> assertThat(types).containsOnlyOnce(DataType.DT_FLOAT, DataType.DT_RESOURCE));
  }

  @Test
  void writtenVariableAndTableShareTheCheckpointWithTheWeights() throws IOException {
    save(
        "",
        """
        table = MutableHashTableV2(key_dtype=int32, value_dtype=float, shared_name=prices)
        entries = RestoreV2(file, ["t-keys", "t-values"], ["", ""], dtypes=[int32,float])
        fill = LookupTableImportV2(table, entries, entries:1); restore = NoOp(^setW, ^setB, ^fill)
        save = SaveV2(file, ["w", "b", "t-keys", "t-values", "unused"], ["", "", "", "", ""], float[64,64], float[64], [7,8], [2.5,3.5], 1.0)
        price = LookupTableFindV2(table, 8, 0.0); bump = AssignAddVariableOp(b, float[64]); now = ReadVariableOp(b, ^bump)
        doubled = Mul(matrix, 2.0); p = MatMul(x, doubled); q = BiasAdd(p, now); y = Add(q, price)
        """);

    assertThat(count(verified("serve"), "Mul")).isZero();
    assertThat(newCheckpoint().entries()).hasSize(4).containsKeys("b", "t-keys", "t-values");
  }

  @Test
  void compressedWeightIsDecodedOnceAsItIsRestored() throws IOException {
    save(
        "",
        """
        wide = VarHandleOp(shape=[64,256], shared_name=wide); again = RestoreV2(file, ["wide"], [""], dtypes=[float])
        restore = AssignVariableOp(wide, again); save = SaveV2(file, ["wide"], [""], float[64,256])
        read = ReadVariableOp(wide); y = MatMul(x, read)
        """);

    Body top = verified("serve,compress").top();
    assertThat(top.opName(top.inputNode(top.find("y"), 1))).isEqualTo("ReadVariableOp");
    assertThat(newCheckpoint().entries().values())
        .extracting(BundleEntryProto::getDtype)
        .containsExactly(DataType.DT_QINT8);
  }

  @Test
  void convolutionWithAVariableFilterFusesOnlyItsBias() throws IOException {
    save(
        "",
        SAVER
            + """
            image = Reshape(x, [-1,1,1,64]); filter = Reshape(matrix, [1,1,64,64])
            c = Conv2D(image, filter, strides=[1,1,1,1], padding="VALID"); biased = BiasAdd(c, bias); y = Relu(biased)
            """);

    Body top = verified("serve").top();
    assertThat(top.attrs(top.inputNode(top.find("y"), 0)).bool(Barrier.KEEP)).isTrue();
  }

  @Test
  void damageInAWeightThatNoPassReadsIsFound() throws IOException {
    save("", SAVER + DENSE);
    Path shard = folder.resolve("variables/variables.data-00000-of-00001");
    byte[] bytes = Files.readAllBytes(shard);
    bytes[bytes.length / 2] ^= 1;
    Files.write(shard, bytes);

    assertThat(rewrite("serve").isEdited()).isFalse();
    assertThat(rows.column("errors", "code")).containsExactly("BAD_CHECKPOINT");
  }

  @Test
  void secondRunLeavesPlacedWeightsAlone() throws IOException {
    save("", SAVER + DENSE);
    verified("serve");
    byte[] graph = result.encode(OutputForm.OWN).toArray();
    Map<String, byte[]> files = new HashMap<>(Map.of("saved_model.pb", graph));
    ModelFolder written = result.folderOver(ModelFolder.of(folder));
    for (String name : result.newCheckpoint().files().keySet()) {
      try (InputStream in = written.open(name)) {
        files.put(name, in.readAllBytes());
      }
    }
    for (Map.Entry<String, byte[]> file : files.entrySet()) {
      Files.write(folder.resolve(file.getKey()), file.getValue());
    }

    rewrite("serve");
    assertThat(rows.rows("rewrites").get(0)).containsEntry("status", "unchanged");
    assertThat(count(verified("serve", "freeze-variables.max-bytes=100000"), "VarHandleOp"))
        .isZero();
  }
}
