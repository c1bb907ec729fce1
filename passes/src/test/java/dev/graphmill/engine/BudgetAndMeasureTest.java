package dev.graphmill.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelSource;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.GraphText;
import dev.graphmill.verify.TensorFlowCheck;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code compress.max-error} and {@code --measure}. */
class BudgetAndMeasureTest {
  private static final byte[] MODEL =
      GraphText.parse(
              "x = Placeholder(shape=[1,64]); Identity = Identity(x); y = MatMul(Identity, float[64,64])")
          .toByteArray();

  private static Collected run(String passes, Map<String, String> options, String... tables)
      throws IOException {
    Collected rows = new Collected();
    MillPlan plan = MillPlan.parse(List.of(tables), passes, options, List.of(), true);
    new Mill(plan).process(ModelSource.of("a.pb", MODEL), Endpoints.NONE, rows);
    assertThat(rows.rows("errors")).isEmpty();
    return rows;
  }

  @ParameterizedTest
  @CsvSource({"0.5, int8", "0.001, float16", "1e-9, none"})
  void theSmallestFormWithinTheBudgetIsKept(String budget, String form) throws IOException {
    Collected rows =
        run("compress", Map.of("compress.max-error", budget), "rewrites", "pass_notes");
    assertThat(rows.rows("pass_notes"))
        .filteredOn(row -> row.get("key").equals("storage"))
        .extracting(row -> row.get("value"))
        .containsExactly(form);
    assertThat((Double) rows.column("rewrites", "max_error").get(0))
        .isLessThanOrEqualTo(Double.valueOf(budget));
  }

  private static List<Object> storageWithoutVerify(byte[] model, Map<String, String> options)
      throws IOException {
    Collected rows = new Collected();
    new Mill(MillPlan.parse(List.of("pass_notes"), "compress", options, List.of(), false))
        .process(ModelSource.of("a.pb", model), Endpoints.NONE, rows);
    return rows.rows("pass_notes").stream()
        .filter(row -> List.of("storage", "warning").contains(row.get("key")))
        .map(row -> row.get("value"))
        .toList();
  }

  @Test
  void compressHasABudgetWithNoOptionSet() throws IOException {
    assertThat(storageWithoutVerify(MODEL, Map.of())).containsExactly("int8");
  }

  @Test
  void aModelThatCannotBeRunIsNotCompressed() throws IOException {
    byte[] unknown =
        GraphText.parse(
                "x = Placeholder(shape=[1,64]); p = MatMul(x, float[64,64]); a = Sub(p, 1000.0); y = Log(a)")
            .toByteArray();
    assertThat(storageWithoutVerify(unknown, Map.of()))
        .hasSize(2)
        .contains("none")
        .last()
        .asString()
        .contains("could not be measured", "NaN");
  }

  @Test
  void withoutTensorFlowCompressRefusesUnlessTheBoundIsLifted(@TempDir Path empty)
      throws IOException {
    System.setProperty(TensorFlowCheck.TENSORFLOW_DIR, empty.toString());
    try {
      assertThatThrownBy(() -> storageWithoutVerify(MODEL, Map.of()))
          .hasMessageContainingAll("install-tensorflow", "compress.max-error=off");
      assertThat(storageWithoutVerify(MODEL, Map.of("compress.max-error", "off"))).isEmpty();
    } finally {
      System.clearProperty(TensorFlowCheck.TENSORFLOW_DIR);
    }
  }

  @Test
  void startMemoryAndStepAreMeasured() throws IOException {
    Collected rows = run("default", Map.of(), "rewrites", "benefits");
    assertThat(rows.column("benefits", "measure")).containsExactly("start", "memory", "step");
    assertThat(rows.rows("benefits"))
        .allSatisfy(
            row ->
                assertThat((Double) row.get("gain"))
                    .isPositive()
                    .isBetween((Double) row.get("gain_low"), (Double) row.get("gain_high")));
  }

  @Test
  void eachFormHasARowAndOneIsChosen() throws IOException {
    Collected rows = measuredWide(Map.of());
    assertThat(rows.column("forms", "form")).containsExactly("original", "usual", "plain-layouts");
    assertThat(rows.column("forms", "outcome")).containsOnlyOnce("chosen");
    assertThat(rows.column("forms", "memory_bytes_after")).doesNotContainNull();
  }

  @Test
  void formThatThereIsNoTimeForSaysSo() throws IOException {
    assertThat(
            measuredWide(
                    Map.of("measure.seconds", "0", "measure.onednn", "off", "measure.threads", "2"))
                .rows("forms"))
        .filteredOn(row -> row.get("form").equals("plain-layouts"))
        .extracting(row -> row.get("reason"))
        .containsExactly("no time was left of measure.seconds");
  }

  private static Collected measuredWide(Map<String, String> options) throws IOException {
    byte[] wide =
        GraphText.parse(
                "x = Placeholder(shape=[1,288]); Identity = Identity(x); y = MatMul(Identity, float[288,1024])")
            .toByteArray();
    Collected rows = new Collected();
    new Mill(MillPlan.parse(List.of("benefits", "forms"), "serve", options, List.of(), true))
        .process(ModelSource.of("a.pb", wide), Endpoints.NONE, rows);
    return rows;
  }
}
