package dev.graphmill.passes.mend;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.engine.MillPlan;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.SavedModels;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InitializeTablesTest {
  private static final String LOOKUP =
      """
      x = Placeholder(dtype=int64, shape=[8]); t = HashTableV2(key_dtype=int64, value_dtype=float, shared_name="t")
      y = LookupTableFindV2(t, x, 0.5)
      """;

  @TempDir Path folder;

  private Collected mend(String initializers) throws IOException {
    MillPlan plan =
        MillPlan.parse(
            List.of("rewrites", "declined"), "initialize-tables", Map.of(), List.of(), true);
    return Collected.from(plan, SavedModels.write(folder, SavedModels.of(LOOKUP + initializers)));
  }

  @Test
  void initializerThatWasLeftOutRuns() throws IOException {
    assertThat(
            mend("fill = InitializeTableV2(t, int64[2]{0,1}, [1.0,2.0])").rows("rewrites").get(0))
        .containsEntry("status", "optimized")
        .containsEntry("verified", "mended");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      no-initializer | n = NoOp()
      several-initializers | a = InitializeTableV2(t, int64[1]{0}, [1.0]); b = InitializeTableV2(t, int64[1]{0}, [2.0])
      needs-a-placeholder | p = Placeholder(); a = InitializeTableV2(t, int64[1]{0}, p)
      path-is-no-asset | a = InitializeTableFromTextFileV2(t, "words.txt", key_index=-1, value_index=-2)
      has-other-effects | w = PrintV2("filling"); a = InitializeTableV2(t, int64[1]{0}, [1.0], ^w)
      """)
  void initializerThatCouldFailStaysOut(String reason, String initializers) throws IOException {
    Collected rows = mend(initializers);
    assertThat(rows.column("rewrites", "status")).containsExactly("unchanged");
    assertThat(rows.column("declined", "reason")).containsExactly(reason);
  }
}
