package dev.graphmill.io.reader;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.io.ModelSource;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.Registry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Damaged Keras and TFLite files, in a JVM with a small heap. Each must give a row in {@code
 * models}, and any error must have a name. {@code -Dgraphmill.fuzz.rounds} makes the run longer.
 */
class LayeredFuzzTest {
  private static final List<String> FILES =
      List.of(
          "sound/recurrent.h5",
          "sound/recurrent.keras",
          "sound/convolutional.tflite",
          "flagged/reads.tflite",
          "flagged/compressed-nan.h5",
          "flagged/link.h5",
          "flagged/lambda/keras_metadata.pb");
  private static final int SECONDS_FOR_A_FILE = 10;

  @Test
  void everyInputGivesRowsOrANamedError(@TempDir Path folder) throws Exception {
    Path log = folder.resolve("log");
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx192m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                LayeredFuzzTest.class.getName(),
                Registry.unpack(folder).toString(),
                System.getProperty("graphmill.fuzz.rounds", "150"))
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    assertThat(child.waitFor()).as(Files.readString(log)).isZero();
    assertThat(Files.readString(log)).contains("CORRUPT", "read=");
    System.out.println(Files.readString(log).lines().reduce("", (earlier, later) -> later));
  }

  public static void main(String[] arguments) throws Exception {
    Map<Object, Integer> outcomes = new TreeMap<>();
    ExecutorService worker = Executors.newSingleThreadExecutor();
    try {
      for (String name : FILES) {
        byte[] sound = Files.readAllBytes(Path.of(arguments[0], name));
        for (int seed = 0; seed < Integer.parseInt(arguments[1]); seed++) {
          ModelSource source = ModelSource.of(name, damage(sound, new Random(seed * 7919L)));
          Future<Collected> audit = worker.submit(() -> Registry.audit(source));
          String input = name + ", seed " + seed;
          assertThat(audit).as(input).succeedsWithin(Duration.ofSeconds(SECONDS_FOR_A_FILE));
          List<Object> codes = audit.get().column("errors", "code");
          assertThat(codes)
              .as(input + audit.get().column("errors", "message"))
              .doesNotContain("INTERNAL");
          assertThat(audit.get().rows("models")).as(input).hasSize(1);
          assertThat(
                  codes.isEmpty() || audit.get().column("findings", "rule").contains("not-audited"))
              .as(input)
              .isTrue();
          outcomes.merge(codes.isEmpty() ? "read" : codes.get(0), 1, Integer::sum);
        }
      }
    } catch (AssertionError failure) {
      failure.printStackTrace();
      System.exit(1);
    }
    System.out.println(outcomes);
    System.exit(0);
  }

  /** Most of an HDF5 file is zeros, so the damage goes next to bytes that are not. */
  private static byte[] damage(byte[] sound, Random random) {
    byte[] bytes =
        Arrays.copyOf(
            sound, random.nextInt(10) == 0 ? random.nextInt(sound.length) + 1 : sound.length);
    for (int count = 1 + random.nextInt(4); count > 0; count--) {
      int at = random.nextInt(bytes.length);
      while (bytes[at] == 0 && at + 1 < bytes.length) {
        at++;
      }
      int length = Math.min(bytes.length - at, 1 + random.nextInt(4));
      switch (random.nextInt(3)) {
        case 0 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
        case 1 ->
            Arrays.fill(
                bytes, at, at + length, (byte) (random.nextBoolean() ? 0x7F : random.nextInt()));
        default ->
            System.arraycopy(sound, random.nextInt(sound.length - length), bytes, at, length);
      }
    }
    return bytes;
  }
}
