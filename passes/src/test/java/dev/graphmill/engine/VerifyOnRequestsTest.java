package dev.graphmill.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.io.ModelSource;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.driver.Stage;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.GraphText;
import dev.graphmill.verify.Requests;
import dev.graphmill.verify.Samples;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SavedModel;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

/** A model that takes numbers as text, so that no made-up input can drive it. */
class VerifyOnRequestsTest {
  private static final String MODEL =
      """
      text = Placeholder(dtype=string, shape=[?]); n = StringToNumber(text, out_type=float)
      weighted = Mul(n, 1.01); a = Identity(weighted); y = Neg(a)
      """;
  private static final Tensor NUMBERS =
      Tensor.ofStrings(new long[] {2}, "2.5".getBytes(UTF_8), "-4".getBytes(UTF_8));
  private static final Pass RIGHT = Passes.named("fold-identity");

  /** Moves the answer by one percent. */
  private static final class DropWeight implements BodyPass {
    @Override
    public PassInfo info() {
      return new PassInfo("drop-weight", "Forgets a factor.");
    }

    @Override
    public void run(Body body, Rewriter rewriter) {
      for (int product : body.nodesWithOp(OpSet.of("Mul"))) {
        rewriter
            .unreviewed()
            .redefine(product, NodeSpec.identity(body.input(product, 0), DataType.DT_FLOAT));
      }
    }
  }

  @TempDir Path folder;
  private Collected rows = new Collected();

  @Test
  void warmupRequestsVerifyARightPassAndCatchAWrongOne() throws IOException {
    Path model = savedModel(MODEL, "serving_default");
    assertThat(verify(model, RIGHT, null))
        .containsEntry("verified", "not-run")
        .containsEntry("verify_inputs", "random");

    warmUp(predict("serving_default", NUMBERS));
    assertThat(verify(model, RIGHT, null))
        .containsEntry("verified", "equal")
        .containsEntry("verify_inputs", "warmup")
        .containsEntry("max_error", 0.0);
    Map<String, Object> wrong = verify(model, new DropWeight(), null);
    assertThat(wrong).containsEntry("status", "mismatch");
    assertThat((Double) wrong.get("max_error")).isBetween(0.0098, 0.01);
  }

  @Test
  void aTwinSignatureGetsTheSameRequests() throws IOException {
    Path model = savedModel(MODEL, "serving_default", "serve");
    warmUp(predict("", NUMBERS));
    assertThat(verify(model, RIGHT, null))
        .containsEntry("verified", "equal")
        .containsEntry("verify_reason", null);
  }

  @Test
  void everySignatureMustRun() throws IOException {
    Path model =
        savedModel(
            MODEL + "whole = StringToNumber(text, out_type=int32)", "serving_default", "other");
    SavedModel.Builder saved = SavedModel.parseFrom(Files.readAllBytes(model)).toBuilder();
    MetaGraphDef.Builder meta = saved.getMetaGraphsBuilder(0);
    meta.putSignatureDef(
        "other",
        meta.getSignatureDefOrThrow("other").toBuilder()
            .putOutputs("score", TensorInfo.newBuilder().setName("whole:0").build())
            .build());
    Files.write(model, saved.build().toByteArray());
    warmUp(predict("", NUMBERS));

    Map<String, Object> row = verify(model, RIGHT, null);
    assertThat(row).containsEntry("verified", "not-run");
    assertThat((String) row.get("verify_reason")).contains("signature other");
    assertThat(verify(model, new DropWeight(), null)).containsEntry("verified", "different");

    warmUp(
        predict("", NUMBERS),
        predict("other", Tensor.ofStrings(new long[] {1}, "7".getBytes(UTF_8))));
    assertThat(verify(model, RIGHT, null)).containsEntry("verified", "equal");
  }

  @Test
  void aPlaceholderThatNoServerFeedsIsNotFedHere() throws IOException {
    Path model =
        savedModel(
            MODEL
                .replace("Mul(n, 1.01)", "Mul(n, heat)")
                .replace("text = ", "heat = Placeholder(shape=[]); text = "),
            "serving_default");
    warmUp(predict("", NUMBERS));

    Map<String, Object> row = verify(model, RIGHT, null);
    assertThat(row).containsEntry("verified", "not-run");
    assertThat((String) row.get("verify_reason")).contains("placeholder heat");
  }

  /** The "examples" here are the bytes of "2" and "5", and the context those of "1". */
  @Test
  void classifyRegressAndMultiInferenceLogsFeedTheirExamples() throws IOException {
    Path model = savedModel(MODEL, "a", "b", "c", "d");
    ByteString list = field(2, field(1, field(1, text("2")), field(1, text("5"))));
    ByteString withContext = field(2, field(2, field(1, text("2")), field(2, text("1"))));
    warmUp(
        field(2, field(1, spec("a"), list)),
        field(3, field(1, spec("b"), withContext)),
        field(4, field(1, field(1, spec("c")), field(1, spec("d")), list)));
    assertThat(verify(model, RIGHT, null))
        .containsEntry("verified", "equal")
        .containsEntry("verify_reason", null);
  }

  @Test
  void aDamagedOrMistypedWarmupFileIsAnError() throws IOException {
    Path model = savedModel(MODEL, "serving_default");
    warmUp(predict("", Tensor.ofFloats(new long[] {1}, 1)));
    assertRefused(
        verify(model, RIGHT, null), "words (text:0) is a DT_STRING and is given a DT_FLOAT");

    Path file = warmUp(predict("", NUMBERS));
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length - 5] ^= 1;
    Files.write(file, bytes);
    assertRefused(verify(model, RIGHT, null), "checksum");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'instances': ['2.5', {'b64': 'LTQ='}]}",
        "{'instances': [{'words': '2.5'}], 'signature_name': 'serving_default'}",
        "{'inputs': ['2.5']}\r\n\r\n{'inputs': {'words': ['3']}}\r\n",
        "{\n  'inputs': {\n    'text:0': ['2.5']\n  }\n}"
      })
  void samplesComeBeforeTheWarmupFile(String json) throws IOException {
    Path model = savedModel(MODEL, "serving_default");
    warmUp(text("not a log"));
    assertThat(verify(model, new DropWeight(), json))
        .containsEntry("verified", "different")
        .containsEntry("verify_inputs", "samples");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'inputs': {'x': [[1, 2, 3]], 'i': [0]}}       | x:0 has the shape [-1, 2] and is given [1, 3]
          {'inputs': {'x': [[1, 2], [3]], 'i': [0]}}     | x:0 has rows that are missing or of different lengths
          {'inputs': {'x': [['1', 2]], 'i': [0]}}        | x:0 is a DT_FLOAT and cannot hold "1"
          {'inputs': {'x': [[1, 2]], 'i': [0.5]}}        | i:0 is a DT_INT32 and cannot hold 0.5
          {'inputs': {'x': [[1, 2]], 'i': [2147483648]}} | i:0 is a DT_INT32 and cannot hold 2147483648
          {'inputs': {'x': [[1, 2]], 'i': [7]}}          | which feeds
          {'inputs': {'x': [[1, 2]]}}                    | i:0 is missing
          {'inputs': {'a': [[1, 2]]}}                    | there is no input a
          {'inputs': [[1, 2]]}                           | a value has no name
          {'inputs': 1, 'signature_name': 'other'}       | there is no signature other
          {'instances': [{'x': [1, 2], 'i': 0}, {'x': [1, 2]}]} | i:0 is a DT_INT32 and cannot hold a missing value
          """)
  void aSampleThatDoesNotFitNamesItsTensor(String json, String message) throws IOException {
    assertRefused(verify(bareGraph(), RIGHT, json), message);
  }

  @Test
  void aBareGraphTakesNodeAndTensorNames() throws IOException {
    String json = "{'inputs': {'x': [[NaN, -Infinity], [1e3, Infinity]], 'i:0': [1, 0]}}";
    assertThat(verify(bareGraph(), RIGHT, json)).containsEntry("verified", "equal");
  }

  private void assertRefused(Map<String, Object> row, String message) {
    assertThat(row).containsEntry("verified", "not-run").containsEntry("max_error", null);
    assertThat(rows.column("errors", "code")).containsExactly("BAD_SAMPLE");
    assertThat((String) rows.rows("errors").get(0).get("message")).contains(message);
  }

  private Map<String, Object> verify(Path model, Pass pass, String json) throws IOException {
    rows = new Collected();
    Samples samples = json == null ? null : Samples.of("s.jsonl", json.replace('\'', '"'));
    new Mill(
            MillPlan.parse(List.of("rewrites"), "none", Map.of(), List.of(), true),
            List.of(Stage.once(pass)))
        .process(ModelSource.of(model), Endpoints.NONE, samples, rows);
    return rows.rows("rewrites").get(0);
  }

  private Path bareGraph() throws IOException {
    String graph =
        """
        x = Placeholder(shape=[?,2]); i = Placeholder(dtype=int32, shape=[?])
        Identity = Identity(x); y = Gather(Identity, i)
        """;
    return Files.write(folder.resolve("bare.pb"), GraphText.parse(graph).toByteArray());
  }

  private Path savedModel(String graph, String... signatures) throws IOException {
    MetaGraphDef.Builder meta = MetaGraphDef.newBuilder().setGraphDef(GraphText.parse(graph));
    meta.getMetaInfoDefBuilder().addTags("serve");
    for (String name : signatures) {
      meta.putSignatureDef(
          name,
          SignatureDef.newBuilder()
              .putInputs("words", TensorInfo.newBuilder().setName("text:0").build())
              .putOutputs("score", TensorInfo.newBuilder().setName("y:0").build())
              .build());
    }
    SavedModel model =
        SavedModel.newBuilder().setSavedModelSchemaVersion(1).addMetaGraphs(meta).build();
    return Files.write(folder.resolve("saved_model.pb"), model.toByteArray());
  }

  private Path warmUp(ByteString... logs) throws IOException {
    ByteArrayOutputStream records = new ByteArrayOutputStream();
    for (ByteString log : logs) {
      byte[] length = littleEndian(Long.BYTES).putLong(log.size()).array();
      for (byte[] part : List.of(length, log.toByteArray())) {
        CRC32C checksum = new CRC32C();
        checksum.update(part);
        int masked = Integer.rotateRight((int) checksum.getValue(), 15) + 0xa282ead8;
        records.write(part);
        records.write(littleEndian(Integer.BYTES).putInt(masked).array());
      }
    }
    Path file = folder.resolve(Requests.Warmup.FILE);
    Files.createDirectories(file.getParent());
    return Files.write(file, records.toByteArray());
  }

  private static ByteBuffer littleEndian(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static ByteString predict(String signature, Tensor words) {
    ByteString input =
        field(2, field(1, text("words")), field(2, TensorProtos.toProto(words).toByteString()));
    return field(6, field(1, spec(signature), input));
  }

  private static ByteString spec(String signature) {
    return field(1, field(3, text(signature)));
  }

  private static ByteString text(String text) {
    return ByteString.copyFromUtf8(text);
  }

  private static ByteString field(int number, ByteString... parts) {
    UnknownFieldSet.Field field =
        UnknownFieldSet.Field.newBuilder()
            .addLengthDelimited(ByteString.copyFrom(List.of(parts)))
            .build();
    return UnknownFieldSet.newBuilder().addField(number, field).build().toByteString();
  }
}
