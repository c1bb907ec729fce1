package dev.graphmill.tables.drift;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.io.ModelSource;
import dev.graphmill.testing.Registry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RetrainedDiffTest {
  @TempDir static Path registry;

  @BeforeAll
  static void unpack() throws IOException {
    Registry.unpack(registry);
  }

  private static List<GraphDiff.Change> diff(String before, String after) throws IOException {
    return GraphDiff.between(
        ModelSource.of(registry.resolve(before)), ModelSource.of(registry.resolve(after)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"/saved_model.pb", ".keras", ".h5"})
  void onlyTheWeightThatChanged(String form) throws IOException {
    assertThat(diff("versions/1" + form, "versions/2" + form))
        .extracting(change -> change.kind() + " " + change.layer() + ": " + change.detail())
        .singleElement()
        .asString()
        .matches("weights .*dense_\\d+: 1 of 2 values differ, by at most 1.00");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-3/saved_model.pb", ".keras"})
  void anotherArchitectureIsNotTakenForRetraining(String form) throws IOException {
    assertThat(diff("sound/convolutional" + form, "sound/recurrent" + form))
        .extracting(GraphDiff.Change::kind)
        .contains("op", "removed");
  }

  @Test
  void aChangeInsideARenumberedFunctionIsFound() throws IOException {
    Path file = registry.resolve("versions/2/saved_model.pb");
    String bytes = Files.readString(file, ISO_8859_1);
    Files.writeString(file.resolveSibling("other.pb"), bytes.replace("VALID", "VALIX"), ISO_8859_1);
    assertThat(diff("versions/1/saved_model.pb", "versions/2/other.pb"))
        .extracting(GraphDiff.Change::detail)
        .contains("attribute padding");
  }
}
