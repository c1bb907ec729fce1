package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.audit.FindingRow;
import dev.graphmill.audit.Severity;
import dev.graphmill.engine.Mill;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelSource;
import dev.graphmill.schemas.RowSink;
import dev.graphmill.schemas.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A graph has an {@code error} if and only if one of TensorFlow's loaders fails to load or run it.
 * With {@code --target serving}, only a server's loader counts.
 */
class LoadFaultsTest {
  @Test
  void errorsAreWhereALoaderFails(@TempDir Path folder) throws Exception {
    String printed =
        Program.output(
            Site.ROOT,
            Map.of("TF_CPP_MIN_LOG_LEVEL", "3", "PYTHONDONTWRITEBYTECODE", "1"),
            Site.tool("tensorflow/bin/python"),
            Site.ROOT.resolve("integration/src/test/python/load_faults.py"),
            folder);
    List<String> cases = printed.lines().filter(line -> line.startsWith("case ")).toList();
    assertThat(cases).hasSizeGreaterThan(300);
    SoftAssertions each = new SoftAssertions();
    for (String line : cases) {
      String[] words = line.split(" ", -1);
      List<String> errors = errorsIn(folder.resolve(words[1]));
      boolean refused = words.length > 3;
      each.assertThat(errors)
          .as(line)
          .matches(rules -> refused ? rules.contains(words[2]) : rules.isEmpty());
    }
    each.assertAll();
  }

  private static List<String> errorsIn(Path file) throws IOException {
    List<String> rules = new ArrayList<>();
    RowSink sink =
        new RowSink() {
          @Override
          public <R extends Record> void add(Table<R> table, R row) {
            if (row instanceof FindingRow finding && finding.severity() == Severity.ERROR) {
              rules.add(finding.rule());
            }
          }
        };
    Map<String, String> options =
        file.getParent().endsWith("served") ? Map.of("audit.target", "serving") : Map.of();
    new Mill(MillPlan.parse(List.of("findings"), null, options, List.of(), false))
        .process(ModelSource.of(file), new Endpoints(List.of(), List.of("out")), sink);
    return rules;
  }
}
