package dev.graphmill.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.schemas.ScanTables;
import dev.graphmill.schemas.Tables;
import org.junit.jupiter.api.Test;

class AnalysesTest {
  /** Otherwise {@code --with} would write an empty table and say nothing. */
  @Test
  void everyAnalysisTableIsFilledByOneAnalysis() {
    assertThat(Analyses.all().stream().flatMap(analysis -> analysis.tables().stream()))
        .containsExactlyInAnyOrderElementsOf(
            Tables.all().stream()
                .filter(table -> Tables.isAnalysis(table) && table != ScanTables.ERRORS)
                .toList());
  }
}
