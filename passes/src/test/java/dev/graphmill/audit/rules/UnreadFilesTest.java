package dev.graphmill.audit.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.io.ModelSource;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.Registry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import org.junit.jupiter.api.Test;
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
      model.h5         | version https://git-lfs/spec/v1 | GIT_LFS_POINTER
      model.keras      | <html>                          | HTML_PAGE
      model.tflite     | anything at all                 | CORRUPT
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
}
