package dev.graphmill.tables.models;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.graphmill.io.ModelSource;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.Registry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ModelAnalysisTest {
  @TempDir static Path registry;

  @BeforeAll
  static void unpack() throws IOException {
    Registry.unpack(registry);
  }

  private static Collected audit(String path) throws IOException {
    return Registry.audit(ModelSource.of(registry.resolve(path)));
  }

  @Test
  void soundModelsHaveKerasCountsAndNoWarning() throws IOException {
    JsonObject facts =
        JsonParser.parseString(Files.readString(registry.resolve("facts.json"))).getAsJsonObject();
    assertThat(facts.size()).isEqualTo(10);
    for (String name : facts.keySet()) {
      Map<String, Object> row = audit("sound/" + name).rows("models").get(0);
      facts
          .getAsJsonObject(name)
          .asMap()
          .forEach(
              (column, value) ->
                  assertThat(row.get(column))
                      .as(name + " " + column)
                      .isEqualTo(value.isJsonNull() ? null : value.getAsLong()));
      assertThat(row.get("gravest_severity")).as(name).isIn(null, "info");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"convolutional-2", "convolutional-3", "recurrent-3"})
  void costsAddUpToTheModel(String name) throws IOException {
    Collected rows =
        Collected.from(
            Collected.analysing("costs", "models"),
            ModelSource.of(registry.resolve("sound/" + name + "/saved_model.pb")));
    for (String column : List.of("parameters", "multiply_adds")) {
      assertThat(
              rows.column("costs", column).stream()
                  .filter(Objects::nonNull)
                  .mapToLong(count -> (Long) count)
                  .sum())
          .isEqualTo(rows.column("models", column).get(0));
    }
    assertThat(rows.rows("findings")).isEmpty();
  }

  @Test
  void bytesAreThoseOfTheWholeFolder() throws IOException {
    assertThat(audit("sound/convolutional-2/saved_model.pb").column("models", "bytes"))
        .containsExactly(
            FileUtils.sizeOfDirectory(registry.resolve("sound/convolutional-2").toFile()));
  }

  @Test
  void aWeightHasOneHashInEveryFormat() throws IOException {
    List<Object> hashes = audit("versions/1.keras").column("tensors", "hash");
    assertThat(hashes).hasSize(8).doesNotContainNull();
    assertThat(audit("versions/1.h5").column("tensors", "hash"))
        .containsExactlyInAnyOrderElementsOf(hashes);
    assertThat(audit("versions/1/saved_model.pb").rows("tensors"))
        .filteredOn(row -> row.get("parameter").equals(true))
        .extracting(row -> row.get("hash"))
        .containsExactlyInAnyOrderElementsOf(hashes);
  }

  @ParameterizedTest
  @ValueSource(strings = {".keras", ".h5", "-2/saved_model.pb", "-2/keras_metadata.pb"})
  void layersAreListedOnce(String form) throws IOException {
    assertThat(audit("sound/convolutional" + form).column("layers", "type"))
        .containsExactly(
            "InputLayer",
            "Conv2D",
            "BatchNormalization",
            "Dropout",
            "GlobalAveragePooling2D",
            "Dense");
  }

  @Test
  void operatorsAreLayers() throws IOException {
    assertThat(audit("sound/convolutional.tflite").column("layers", "type"))
        .containsExactly("CONV_2D", "MEAN", "FULLY_CONNECTED");
  }

  @Test
  void aScanStillSkipsThem() throws IOException {
    Collected rows =
        Collected.from(
            Collected.analysing("graphs", "op_counts"), ModelSource.of("cut.h5", new byte[] {1}));
    assertThat(rows.rows("errors")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      nullValues = "-",
      textBlock =
          """
      x = Placeholder(shape=[?,3]); y = MatMul(x, float[3,5])                                    | 15
      x = Placeholder(shape=[8,3]); y = MatMul(x, float[3,5])                                    | 15
      x = Placeholder(shape=[?,4,3]); r = Reshape(x, [-1,3]); y = MatMul(r, float[3,5])          | 60
      x = Placeholder(shape=[?,?,3]); r = Reshape(x, [-1,3]); y = MatMul(r, float[3,5])          | -
      x = Placeholder(shape=[?,3]); p = Placeholder(dtype=bool); s = Switch(x, p); y = MatMul(s, float[3,5]) | -
      x = Placeholder(shape=[?,3]); y = SomeCustomOp(x)                                          | -
      """)
  void multiplyAddsAreOfOneRowOrUnknown(String graph, Long expected) throws IOException {
    assertThat(Collected.table("models", graph).get(0).get("multiply_adds")).isEqualTo(expected);
  }
}
