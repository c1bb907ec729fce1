package dev.graphmill.io.mlir.reader;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.mlir.Islands;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.testing.MlirText;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Damaged text gives a named error, or graphs that can be linked and written again. */
class MlirFuzzTest {
  private static final long SEED = Long.getLong("graphmill.seed", 0);
  private static final int ROUNDS = Integer.getInteger("graphmill.fuzz.rounds", 10_000);
  private static final Pattern TOKEN = Pattern.compile("(?s)[\\w.]+|\\s+|.");

  @Test
  void noDamageGivesAnInternalFault() {
    List<List<String>> seeds =
        Samples.ALL.stream()
            .map(
                text ->
                    TOKEN
                        .matcher(MlirText.spelt(text))
                        .results()
                        .map(token -> token.group())
                        .toList())
            .toList();
    Random random = new Random(SEED);
    int read = 0;
    for (int round = 0; round < ROUNDS; round++) {
      String text =
          damaged(
              seeds.get(random.nextInt(seeds.size())),
              seeds.get(random.nextInt(seeds.size())),
              random);
      try {
        ModelFile file = MlirText.file("a.mlir", text.getBytes(UTF_8));
        file.graphs().forEach(model -> model.graph().bodies());
        read++;
        MlirText.write(file, Endpoints.NONE, Islands.MERGED);
      } catch (GraphException fault) {
        if (fault.code() == ErrorCode.TEXT_SYNTAX) {
          assertThat(fault.detail()).as(text).containsPattern("^Line \\d+, column \\d+: ");
        }
      } catch (RuntimeException fault) {
        throw new AssertionError(text, fault);
      }
    }
    assertThat(read).isBetween(ROUNDS / 20, ROUNDS * 19 / 20);
  }

  private static String damaged(List<String> seed, List<String> donor, Random random) {
    List<String> tokens = new ArrayList<>(seed);
    for (int edits = 1 + random.nextInt(2); edits > 0 && !tokens.isEmpty(); edits--) {
      int at = random.nextInt(tokens.size());
      int from = random.nextInt(donor.size());
      switch (random.nextInt(6)) {
        case 0 -> tokens.subList(at, Math.min(tokens.size(), at + 1 + random.nextInt(30))).clear();
        case 1 ->
            tokens.addAll(
                at, donor.subList(from, Math.min(donor.size(), from + 1 + random.nextInt(30))));
        case 2 -> tokens.set(at, donor.get(from));
        case 3 -> tokens.subList(at, tokens.size()).clear();
        default -> swapWords(tokens, at, random);
      }
    }
    return String.join("", tokens);
  }

  /**
   * A word in place of one with the same mark before it often parses, and so tests what comes
   * later.
   */
  private static void swapWords(List<String> tokens, int at, Random random) {
    int[] alike =
        IntStream.range(1, tokens.size())
            .filter(other -> at > 0 && tokens.get(other - 1).equals(tokens.get(at - 1)))
            .toArray();
    if (alike.length > 0) {
      tokens.set(at, tokens.get(alike[random.nextInt(alike.length)]));
    }
  }
}
