package dev.graphmill.audit.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.io.ModelSource;
import dev.graphmill.testing.Registry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MissingWeightsRuleTest {
  @TempDir Path registry;
  private Path model;
  private Path shard;

  @BeforeEach
  void unpack() throws IOException {
    model = Registry.unpack(registry).resolve("sound/convolutional-3");
    shard = model.resolve("variables/variables.data-00000-of-00001");
  }

  private void assertError(String words) throws IOException {
    assertThat(Registry.graveFindings(ModelSource.of(model.resolve("saved_model.pb"))))
        .anyMatch(found -> found.startsWith("error missing-weights") && found.contains(words));
  }

  @Test
  void noCheckpoint() throws IOException {
    FileUtils.deleteDirectory(shard.getParent().toFile());
    assertError("no checkpoint");
  }

  @Test
  void lostShard() throws IOException {
    Files.delete(shard);
    assertError("00001 is not there");
  }

  @Test
  void shardWithoutItsLastByte() throws IOException {
    Files.write(shard, Arrays.copyOf(Files.readAllBytes(shard), (int) Files.size(shard) - 1));
    assertError("cut short");
  }

  @Test
  void damagedShard() throws IOException {
    byte[] bytes = Files.readAllBytes(shard);
    bytes[3] ^= 1;
    Files.write(shard, bytes);
    assertError("fails its checksum");
  }

  @Test
  void checkpointOfAnotherModel() throws IOException {
    FileUtils.copyDirectory(
        registry.resolve("sound/recurrent-3/variables").toFile(), shard.getParent().toFile());
    assertError("The checkpoint lacks");
    assertError("and the checkpoint holds float32[9,4]");
  }

  @Test
  void variableThatNothingRestores() throws IOException {
    model = registry.resolve("flagged/unrestored");
    assertError("nothing restores");
  }

  @Test
  void kerasModelsThatLostWeights() throws IOException {
    Files.writeString(
        registry.resolve("model.json"),
        """
      {"modelTopology": {"class_name": "Sequential", "config": {}},
       "weightsManifest": [{"paths": ["facts.json", "shard2of2.bin"]}]}""");
    for (String name :
        List.of(
            "flagged/lost-kernel.h5",
            "flagged/lost-kernel.keras",
            "flagged/lost-file/config.json",
            "model.json")) {
      assertThat(Registry.graveFindings(ModelSource.of(registry.resolve(name))))
          .as(name)
          .singleElement()
          .asString()
          .startsWith("error missing-weights");
    }
  }

  @Test
  void secondCopiesAreDuplicatesAndTheSaversNamesAreNot() throws IOException {
    assertThat(Registry.audit(ModelSource.of(model.resolve("saved_model.pb"))).rows("findings"))
        .filteredOn(row -> row.get("rule").equals("duplicate-weights"))
        .extracting(row -> row.get("op"))
        .containsExactly("VarHandleOp");
  }

  @Test
  void damagedObjectGraph() throws IOException {
    String bytes = Files.readString(shard, ISO_8859_1);
    Files.writeString(shard, bytes.replaceFirst("VARIABLE_VALUE", "VARIABLE_VALUF"), ISO_8859_1);
    assertError("\"_CHECKPOINTABLE_OBJECT_GRAPH\", which fails its checksum");
  }

  @Test
  void shardsAreOneModelUnderTheirIndex() throws IOException {
    Path first =
        Files.copy(registry.resolve("sound/recurrent.h5"), registry.resolve("a_00000.weights.h5"));
    Path second = Files.copy(first, registry.resolve("a_00001.weights.h5"));
    Path unlisted = Files.copy(first, registry.resolve("a_00002.weights.h5"));
    Path index =
        Files.writeString(
            registry.resolve("a.weights.json"),
            """
        {"metadata": {"total_size": 1.0},
         "weight_map": {"/layers/a/vars": "a_00000.weights.h5", "/layers/b/vars": ["a_00001.weights.h5"]}}""");
    assertThat(Registry.audit(ModelSource.of(first)).rows("models")).isEmpty();
    assertThat(Registry.audit(ModelSource.of(unlisted)).rows("models")).hasSize(1);
    assertThat(Registry.audit(ModelSource.of(index)).column("models", "bytes"))
        .containsExactly(Files.size(index) + 2 * Files.size(first));
    assertThat(Registry.graveFindings(ModelSource.of(index))).isEmpty();
    Files.delete(second);
    assertThat(Registry.graveFindings(ModelSource.of(index)))
        .singleElement()
        .asString()
        .startsWith("error missing-weights")
        .contains("a_00001");
  }
}
