package dev.graphmill.audit.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.mlir.StableHloModule;
import dev.graphmill.io.mlir.UnreadableBytecode;
import dev.graphmill.testing.Collected;
import dev.graphmill.wire.Span;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.GraphDef;

/** The programs come from stablehlo_samples.py. */
class XlaProgramsTest {
  private static byte[] sample(String name) throws IOException {
    try (InputStream in =
        XlaProgramsTest.class.getResourceAsStream("stablehlo/" + name + ".mlirbc")) {
      return requireNonNull(in).readAllBytes();
    }
  }

  private static List<String> concerns(byte[] program) throws IOException {
    GraphDef.Builder graph = GraphDef.newBuilder();
    graph
        .addNodeBuilder()
        .setName("y")
        .setOp("XlaCallModule")
        .putAttr("module", AttrValue.newBuilder().setS(ByteString.copyFrom(program)).build());
    return Collected.from(
            Collected.analysing("findings"), ModelSource.of("a.pb", graph.build().toByteArray()))
        .rows("findings")
        .stream()
        .filter(row -> row.get("rule").equals("opaque-payload"))
        .map(row -> row.get("severity") + " " + row.get("message"))
        .toList();
  }

  @Test
  void programThatOnlyComputesHasNoFinding() throws Exception {
    StableHloModule module = StableHloModule.read(Span.of(sample("numerical-1.0.0")));
    assertThat(module.ops()).contains("vhlo.while_v1", "vhlo.sort_v1", "vhlo.dot_general_v1");
    assertThat(module.customCalls()).containsExactly("lapack_spotrf_ffi");
    assertThat(concerns(sample("numerical-1.0.0"))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "callback-0.9.0, host code: xla_ffi_python_cpu_callback",
    "callback-0.10.0, host code: xla_ffi_python_cpu_callback",
    "callback-0.12.0, host code: xla_ffi_python_cpu_callback",
    "callback-0.14.0, host code: xla_ffi_python_cpu_callback",
    "callback-1.0.0, host code: xla_ffi_python_cpu_callback",
    "foreign-1.0.0, not known: my_kernel",
    "outfeed-1.0.0, with the host: vhlo.outfeed_v1"
  })
  void whatLeavesTheProgramIsNamed(String name, String ending) throws IOException {
    assertThat(concerns(sample(name)))
        .singleElement()
        .asString()
        .startsWith("warning")
        .endsWith(ending);
  }

  @Test
  void whatCannotBeReadIsAWarning() throws IOException {
    byte[] sound = sample("numerical-1.0.0");
    byte[] newer = sound.clone();
    newer[4] += 2;
    for (byte[] program :
        List.of(
            new byte[0],
            "module {}".getBytes(UTF_8),
            newer,
            Arrays.copyOf(sound, sound.length - 1))) {
      assertThat(concerns(program))
          .singleElement()
          .asString()
          .contains("warning", "could not be read");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"numerical-1.0.0", "callback-0.9.0", "callback-1.0.0"})
  @Timeout(60)
  void damagedProgramIsReadOrRefusedByName(String name) throws IOException {
    byte[] sound = sample(name);
    Random random = new Random(Long.getLong("graphmill.seed", 0));
    int rounds = Integer.getInteger("graphmill.fuzz.rounds", 5000);
    int refused = 0;
    for (int round = 0; round < rounds; round++) {
      byte[] damaged =
          Arrays.copyOf(sound, round % 10 == 0 ? 1 + random.nextInt(sound.length) : sound.length);
      for (int left = random.nextInt(4); left >= 0; left--) {
        // A zero starts a number of 64 bits.
        damaged[random.nextInt(damaged.length)] = (byte) (round % 3 == 0 ? 0 : random.nextInt());
      }
      try {
        StableHloModule.read(Span.of(damaged));
      } catch (UnreadableBytecode named) {
        refused++;
      }
    }
    assertThat(refused).isStrictlyBetween(rounds / 10, rounds);
  }
}
