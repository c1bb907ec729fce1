package dev.graphmill.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.graphmill.audit.ModelRow;
import dev.graphmill.schemas.Doc;
import dev.graphmill.schemas.GraphId;
import dev.graphmill.schemas.Labelled;
import dev.graphmill.schemas.Table;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class TablesTest {
  enum Mood implements Labelled {
    VERY_GOOD
  }

  record Sample(
      GraphId graph,
      @Doc("A count.") long nodesBefore,
      @Doc(name = "class", value = "A kind.") @Nullable Integer kind,
      @Doc("A mood.") @Nullable Mood mood) {}

  record Undocumented(String node) {}

  record Unstorable(@Doc("A list.") List<String> nodes) {}

  private static final Table<Sample> SAMPLES =
      new Table<>("samples", "For this test.", Sample.class);

  @Test
  void recordGivesNamesTypesAndNullability() {
    assertThat(
            SAMPLES.columns().stream()
                .map(column -> column + " " + column.type() + " " + column.nullable()))
        .containsExactly(
            "path STRING false",
            "graph_index INT false",
            "nodes_before LONG false",
            "class INT true",
            "mood STRING true");
    assertThat(SAMPLES.column("class").doc()).isEqualTo("A kind.");
  }

  @Test
  void rowGoesToValuesAndBack() {
    Sample row = new Sample(new GraphId("a.pb", 2), 7, null, Mood.VERY_GOOD);
    List<Object> values = new ArrayList<>(SAMPLES.byName(row).values());
    assertThat(values).containsExactly("a.pb", 2, 7L, null, "very-good");
    assertThat(SAMPLES.rowOf(values)).isEqualTo(row);
    values.set(4, null);
    assertThat(SAMPLES.rowOf(values).mood()).isNull();
    values.set(4, "bad");
    assertThatThrownBy(() -> SAMPLES.rowOf(values)).hasMessage("Unknown mood 'bad'");
  }

  @Test
  void faultyDeclarationIsNamed() {
    assertThatThrownBy(new Table<>("t", "", Undocumented.class)::columns)
        .hasMessageContaining("node has no @Doc");
    assertThatThrownBy(new Table<>("t", "", Unstorable.class)::columns)
        .hasMessageContaining("java.util.List");
  }

  @Test
  void namesAreUnique() {
    assertThat(Tables.all().stream().map(Table::name)).doesNotHaveDuplicates();
    Tables.all().forEach(table -> assertThat(table.columnNames()).doesNotHaveDuplicates());
    assertThat(Analyses.all().stream().flatMap(analysis -> analysis.tables().stream()))
        .doesNotHaveDuplicates();
  }

  /** Joins and incremental runs depend on it. Only {@code models} has one row for a whole file. */
  @Test
  void rowsOfAnalysesStartWithTheirGraph() {
    assertThat(ModelRow.MODELS.columnNames()).startsWith("path").doesNotContain("graph_index");
    Analyses.all().stream()
        .flatMap(analysis -> analysis.tables().stream())
        .filter(table -> !table.equals(ModelRow.MODELS))
        .forEach(
            table ->
                assertThat(table.columnNames()).as(table.name()).startsWith("path", "graph_index"));
  }
}
