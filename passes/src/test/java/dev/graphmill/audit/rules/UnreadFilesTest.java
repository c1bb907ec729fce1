package dev.graphmill.audit.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.io.ModelSource;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.Registry;
import io.jhdf.HdfFile;
import io.jhdf.WritableHdfFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules not-audited and wrong-container. */
class UnreadFilesTest {
  private static final String CONFIG = "{\"class_name\": \"Sequential\", \"config\": {}}";

  private static ModelSource file(String name, String content) {
    return ModelSource.of(name, content.getBytes(ISO_8859_1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      model.pkl        | anything                        | a pickle
      model.joblib.gz  | anything                        | a pickle
      weights.dat      | \u0080\u0004\u0095 frame         | a pickle
      model.onnx       | anything                        | ONNX
      model.bin        | GGUF and more                   | GGUF
      model.keras.xz   | anything                        | compressed
      model.sav        | anything                        | a pickle
      models.tar.xz    | anything                        | archive
      saved_model.cpb  | anything                        | CHUNKED_SAVED_MODEL
      """)
  void whatLooksLikeAModelGetsAVerdict(String name, String content, String words)
      throws IOException {
    assertThat(Registry.graveFindings(file(name, content)))
        .singleElement()
        .asString()
        .startsWith("warning not-audited")
        .contains(words);
    assertThat(Registry.audit(file(name, content)).rows("models"))
        .extracting(row -> row.get("format") + " " + row.get("gravest_rule"))
        .containsExactly("unread not-audited");
  }

  @ParameterizedTest
  @ValueSource(strings = {"README.md", "config.json", "labels.json", "._model.h5"})
  void otherFilesGetNone(String name) throws IOException {
    assertThat(
            Registry.audit(file(name, "{\"labels\": [{\"class_name\": \"cat\"}]}")).rows("models"))
        .isEmpty();
  }

  @Test
  void compilerDumpGetsNoErrorForWhatWasNotRead() throws IOException {
    String dump =
        """
        func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
          %c = "tf.Const"() {value = dense_resource<__elided__> : tensor<3xf32>} : () -> tensor<3xf32>
          %y = "mhlo.add"(%x, %c) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
          return %y : tensor<3xf32>
        }
        """;
    assertThat(Registry.graveFindings(file("dump.mlir", dump)))
        .singleElement()
        .asString()
        .startsWith("warning not-audited");
    assertThat(Registry.graveFindings(file("dump.mlir", dump.replace("mhlo.add", "tf.MyAdd"))))
        .anyMatch(found -> found.startsWith("error unknown-op"));
  }

  @Test
  void anotherFileUnderTheNameOfASavedModel() throws IOException {
    byte[] graph = GraphText.parse("x = Placeholder(); y = Neg(x)").toByteArray();
    assertThat(Registry.graveFindings(ModelSource.of("m/saved_model.pb", graph)))
        .singleElement()
        .asString()
        .contains("error wrong-container", "graphdef");
    assertThat(Registry.graveFindings(ModelSource.of("m/frozen.pb", graph))).isEmpty();
    assertThat(Registry.graveFindings(file("m/saved_model.pb", "<html>")))
        .anyMatch(found -> found.matches("error wrong-container.*HTML.*"));
  }

  @Test
  void aRegistryUnderAFolderNamedAssetsIsNoExcuse() throws IOException {
    assertThat(Registry.graveFindings(file("/srv/assets/m/saved_model.pb", "")))
        .anyMatch(found -> found.contains("not-audited"));
  }

  private static ModelSource keras(String... entries) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipArchiveOutputStream zip = new ZipArchiveOutputStream(bytes)) {
      for (String name : entries) {
        zip.putArchiveEntry(new ZipArchiveEntry(name));
        zip.write(CONFIG.getBytes(UTF_8));
        zip.closeArchiveEntry();
      }
    }
    return ModelSource.of("model.keras", bytes.toByteArray());
  }

  @Test
  void kerasFilesWithOddEntries() throws IOException {
    assertThat(Registry.graveFindings(keras("config.json")))
        .singleElement()
        .asString()
        .startsWith("error missing-weights");
    assertThat(Registry.graveFindings(keras("config.json", "config.json")))
        .singleElement()
        .asString()
        .contains("not-audited", "twice");
    assertThat(Registry.graveFindings(keras("config.json", "assets/../../x")))
        .singleElement()
        .asString()
        .contains("not-audited", "leads out");
    assertThat(Registry.graveFindings(keras("config.json", "model.weights.npz")))
        .singleElement()
        .asString()
        .contains("not-audited", "pickles");
  }

  @Test
  void aConfigNestedTooDeeplyIsRefused() throws IOException {
    String deep =
        "{\"class_name\": \"Sequential\", \"config\": " + "[".repeat(5000) + "]".repeat(5000) + "}";
    assertThat(Registry.graveFindings(file("config.json", deep)))
        .singleElement()
        .asString()
        .contains("not-audited", "LIMIT_EXCEEDED");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      model.h5     | version https://git-lfs/spec/v1 | GIT_LFS_POINTER
      model.pb     | version https://git-lfs/spec/v1 | GIT_LFS_POINTER
      model.onnx   | version https://git-lfs/spec/v1 | GIT_LFS_POINTER
      model.json   | version https://git-lfs/spec/v1 | GIT_LFS_POINTER
      model.keras  | <html>                          | HTML_PAGE
      model.tflite | anything at all                 | CORRUPT
      model.pbtxt  | 404: Not Found                  | NOT_A_GRAPH
      model.pbtxt  | nod { name: "x" op: "NoOp" }    | NOT_A_GRAPH
      config.json  | {'class_name': 'A', 'config': {}} | CORRUPT
      config.json  | {"class_name": "A", "config": {},} | CORRUPT
      config.json  | {"class_name": "A", "config": {}} {} | CORRUPT
      config.json  | {"module": "keras", "cl          | CORRUPT
      """)
  void aDamagedModelIsAnError(String name, String content, String code) throws IOException {
    assertThat(Registry.graveFindings(file(name, content)))
        .singleElement()
        .asString()
        .startsWith("error not-audited")
        .contains(code);
  }

  @Test
  void damageIsFoundUnderAnyNameAndAtAnyPlace() throws IOException {
    String graph =
        new String(GraphText.parse("x = Placeholder(); y = Neg(x)").toByteArray(), ISO_8859_1);
    for (String damaged :
        List.of(
            "\0".repeat(100),
            graph.replace("Placeholder", "Place older"),
            graph.substring(0, 20))) {
      for (String name : List.of("a.pb", "two\nlines.pb", "app/assets/a.pb", "schema.pb")) {
        assertThat(Registry.graveFindings(file(name, damaged)))
            .as(name)
            .singleElement()
            .asString()
            .startsWith("error not-audited");
      }
    }
  }

  @Test
  void theUsualNeighboursOfAModelAreNoGraphs() throws IOException {
    Map<String, String> neighbours =
        Map.of(
            "config.pbtxt", "name: \"ranker\"\nplatform: \"tensorflow_savedmodel\"",
            "auto/config.pbtxt", "",
            "pets.pbtxt", "item {\n  id: 1\n}",
            "limits.pbtxt", "# Tuned.\nmax_batch_size: 8\n",
            "schema.pb", "\n\3\n\1x",
            "config.json",
                "{\"class_name\": \"Sequential\", \"config\": {\"rate\": NaN, \"floor\": -Infinity}}");
    for (Map.Entry<String, String> neighbour : neighbours.entrySet()) {
      Collected rows = Registry.audit(file(neighbour.getKey(), neighbour.getValue()));
      assertThat(rows.rows("errors")).as(neighbour.getKey()).isEmpty();
      assertThat(rows.rows("findings")).as(neighbour.getKey()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "weights.dat",
        "fingerprint.pb",
        "variables.data-00000-of-00001",
        "variables.index"
      })
  void aPickleOfAnyProtocolIsFoundUnderAnyName(String name) throws IOException {
    List<String> pickles =
        List.of(
            "(dp0\nVweights\np1\nF1.0\ns.",
            "}q\0X\1\0\0\0wq\1K\1s.",
            "]q\0(" + "K\7".repeat(5000) + "e.",
            "cbuiltins\nlen\nq\0(]q\1tq\2Rq\3.",
            "cbuiltins\nlen\n(]tR",
            "cbuiltins\nmax\nK\1K\2\u0086R",
            "X\0\0\1\0" + "a".repeat(1 << 16) + "q\0.",
            "(X\0\0\1\0" + "a".repeat(1 << 16) + "q\0tq\1.",
            "V" + "a".repeat(1 << 16) + "\np0\n.",
            "(S'" + "a".repeat(1 << 16) + "'\np0\ntp1\n.",
            "\u0080\4\u0095\5\0\0\0\0\0\0\0]\u0094K\1a.");
    for (String pickle : pickles) {
      assertThat(Registry.graveFindings(file(name, pickle)))
          .singleElement()
          .asString()
          .contains("a pickle");
    }
    for (String other :
        List.of(
            "cat\ndog\nRat\n",
            "No.",
            "(ie\u009f",
            "(1) first\n",
            "cab\n".repeat(2000),
            "Very " + "long ".repeat(20) + "\n" + "text ".repeat(2000),
            "Xylophones ".repeat(2000))) {
      assertThat(Registry.graveFindings(file(name, other))).as(other).isEmpty();
    }
  }

  @Test
  void hdf5WithoutTheMarksOfKeras(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("data.bin");
    try (WritableHdfFile written = HdfFile.write(file)) {
      written.putDataset("numbers", new int[] {1, 2});
    }
    assertThat(Registry.graveFindings(ModelSource.of(file)))
        .singleElement()
        .asString()
        .contains("warning not-audited", "HDF5");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"class_name\": \"Sequential\", \"config\": [",
        "{\"modelTopology\": {}, \"more\": ["
      })
  void aConfigOfTooManyValuesIsRefusedBeforeItIsBuilt(String start) throws IOException {
    assertThat(Registry.graveFindings(file("model.json", start + "{},".repeat(1_000_001) + "{}]}")))
        .singleElement()
        .asString()
        .contains("error not-audited", "2 million values");
  }
}
