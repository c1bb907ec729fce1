package dev.graphmill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.testing.Registry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The audit as a gate over a registry of every format. */
class RegistryAuditTest extends CommandTest {
  private Path registry;

  @BeforeEach
  void unpack() throws IOException {
    registry = Registry.unpack(scratch.resolve("registry"));
  }

  private byte[] bytes(String name) throws IOException {
    return Files.readAllBytes(registry.resolve(name));
  }

  @Test
  void theGatePassesOnlyWhatItRead() throws IOException {
    put("a.keras", bytes("sound/recurrent.keras"));
    put("unzipped.zip", bytes("sound/recurrent.keras"));
    put("b.tflite", bytes("sound/convolutional.tflite"));
    job("audit", "--fail-on", "warning", "--strict");
    fails(
        1,
        "2 findings reached",
        "audit",
        models,
        "--out",
        warehouse,
        "--fail-on",
        "warning",
        "--target",
        "tflite");

    put("lone/keras_metadata.pb", bytes("flagged/lambda/keras_metadata.pb"));
    put("c.pkl", "anything");
    put(
        "pack.tar",
        new Tar()
            .file("d.h5", bytes("flagged/lambda.h5"))
            .file("inner.zip", new byte[1])
            .file("cut.keras", new byte[9])
            .finish());
    fails(
        1,
        "4 findings reached",
        "audit",
        models,
        "--out",
        warehouse,
        "--fail-on",
        "warning",
        "--waive",
        "not-audited=c.pkl",
        "--incremental");
    assertThat(rows("models", "path", "format", "gravest_rule"))
        .containsExactly(
            "a.keras keras null",
            "b.tflite tflite null",
            "c.pkl unread null",
            "lone/keras_metadata.pb keras-metadata embedded-code",
            "pack.tar!/cut.keras unread not-audited",
            "pack.tar!/d.h5 keras-h5 embedded-code",
            "pack.tar!/inner.zip unread not-audited",
            "unzipped.zip!/model.weights.h5 keras null");
    assertThat(rows("graphs", "path")).isEmpty();
  }

  @Test
  void variablesWithoutTheirGraphDoNotPass() throws IOException {
    Tar pack = new Tar();
    for (String name :
        List.of(
            "saved_model.pb",
            "variables/variables.index",
            "variables/variables.data-00000-of-00001")) {
      byte[] content = bytes("versions/1/" + name);
      for (String model : name.endsWith(".pb") ? List.of("whole/") : List.of("whole/", "cut/")) {
        put(model + name, content);
        pack.file(model + name, content);
      }
    }
    put("pack.tar", pack.finish());
    job("audit");
    assertThat(rows("models", "path", "format"))
        .containsExactly(
            "cut/variables/variables.index unread",
            "pack.tar!/cut/variables/variables.index unread",
            "pack.tar!/whole/saved_model.pb savedmodel",
            "whole/saved_model.pb savedmodel");
  }

  @Test
  void nothingReadableIsAFailureWithARun() throws IOException {
    put("c.pkl", "anything");
    fails(1, "no TensorFlow graph or other model", "audit", models, "--out", warehouse);
    assertThat(rows("findings", "rule")).containsExactly("not-audited");
  }

  @Test
  void retrainedAndSharedWeights() throws IOException {
    FileUtils.copyDirectory(registry.resolve("versions/1").toFile(), models.resolve("m").toFile());
    put("k.keras", bytes("versions/1.keras"));
    put("same.h5", bytes("versions/1.h5"));
    job("audit");
    // The kernel of the convolution, which the SavedModel has twice.
    assertThat(sql("--named", "shared-backbones"))
        .containsExactly("1296,1,3,k.keras m/saved_model.pb same.h5");
    // Four copies of 1,640 bytes, of which 1,496 are distinct.
    assertThat(sql("--named", "dedup-savings")).containsExactly("6560,5064,2072,2992");
    FileUtils.copyDirectory(
        registry.resolve("versions/2/variables").toFile(), models.resolve("m/variables").toFile());
    put("k.keras", bytes("versions/2.keras"));
    job("audit");
    assertThat(sql("--named", "changes"))
        .hasSize(2)
        .anyMatch(row -> row.equals("changed,,,k.keras,0"))
        .anyMatch(row -> row.matches("retrained,.*,m/saved_model.pb,0"));
  }

  @Test
  void inspectDescribesThem() {
    assertThat(ok("inspect", registry.resolve("flagged/lambda.keras")).out())
        .contains("Keras 3.", "Lambda 1", "warning embedded-code");
    assertThat(ok("inspect", registry.resolve("sound/convolutional.tflite")).out())
        .contains("CONV_2D 1", "5,208 multiply-adds");
  }
}
