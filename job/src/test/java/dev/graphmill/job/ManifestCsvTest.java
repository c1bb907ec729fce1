package dev.graphmill.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.graphmill.facts.protect.Endpoints;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ManifestCsvTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "path,inputs,outputs\nm 1.pb,x,\"a,b:1\"\n",
        "Path;Inputs;Outputs\r\nm 1.pb;x;a,b:1\r\n;;\r\n",
        "sep=;\npath;inputs;outputs\nm 1.pb;x;\"a;b:1\"",
        "Our models\n\nowner\toutputs\tpath\tinputs\nme\ta b:1\t m 1.pb \tx\n",
        "path, inputs, outputs,,\r\"m 1.pb\", x, \"a, b:1\",,\r"
      })
  void spreadsheetDialectsReadAlike(String text) {
    ManifestCsv.Row row = ManifestCsv.rows("m.csv", text).get(0);
    assertThat(ManifestCsv.rows("m.csv", text)).hasSize(1);
    assertThat(row.path()).isEqualTo("m 1.pb");
    assertThat(row.endpoints()).isEqualTo(new Endpoints(List.of("x"), List.of("a", "b:1")));
  }

  @Test
  void ambiguousFilesAreRefusedWithTheCause() {
    assertThatThrownBy(() -> ManifestCsv.rows("m.csv", "m.pb,x,y"))
        .hasMessageContaining("needs a header row");
    assertThatThrownBy(() -> ManifestCsv.rows("m.csv", "path,inputs,outputs\nm.pb,x,a,b\n"))
        .hasMessageContaining("Line 2")
        .hasMessageContaining("Quote a list");
    assertThatThrownBy(() -> ManifestCsv.rows("m.csv", "path,inputs,outputs,\nm.pb,x,a,b\n"))
        .hasMessageContaining("Quote a list");
    assertThatThrownBy(
            () -> ManifestCsv.rows("m.csv", "path,inputs,outputs\nm.pb,x,\"a\nn.pb,x,b\n"))
        .hasMessageContaining("not closed");
  }

  @Test
  void trafficIsOptionalAndMustBeAPlainNumber() {
    String header = "path;inputs;outputs;requests_per_second\n";
    assertThat(ManifestCsv.rows("m.csv", header + "a;;;1200\nb;;;\nc;;;.5\nd;;;1.2E+03"))
        .extracting(ManifestCsv.Row::requestsPerSecond)
        .containsExactly(1200.0, null, 0.5, 1200.0);
    assertThatThrownBy(() -> ManifestCsv.rows("m.csv", header + "a;;;1,200"))
        .hasMessageContainingAll("Line 2", "'1,200'");
  }
}
