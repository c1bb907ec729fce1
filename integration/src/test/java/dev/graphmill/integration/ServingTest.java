package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.audit.ModelRow;
import dev.graphmill.audit.ServingVerdict;
import dev.graphmill.engine.Mill;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelSource;
import dev.graphmill.schemas.RowBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Holds the verdicts of {@code --target serving}, and the mended models, against TensorFlow's C
 * API.
 */
class ServingTest {
  @TempDir Path folder;

  private List<String> run(String script, String prefix) throws Exception {
    String printed =
        Program.output(
            Site.ROOT,
            Map.of(
                "TF_CPP_MIN_LOG_LEVEL",
                "3",
                "TF_ENABLE_ONEDNN_OPTS",
                "0",
                "PYTHONDONTWRITEBYTECODE",
                "1"),
            Site.tool("tensorflow/bin/python"),
            Site.ROOT.resolve("integration/src/test/python").resolve(script),
            folder,
            Site.launcher());
    return printed.lines().filter(line -> line.startsWith(prefix)).toList();
  }

  @Test
  void modelServesIfAndOnlyIfItLoadsAndAnswers() throws Exception {
    List<String> cases = run("served_models.py", "case ");
    assertThat(cases).hasSizeGreaterThan(30);
    MillPlan plan =
        MillPlan.parse(
            List.of("models"), null, Map.of("audit.target", "serving"), List.of(), false);
    SoftAssertions each = new SoftAssertions();
    for (String line : cases) {
      String[] words = line.split(" ", -1);
      RowBuffer rows = new RowBuffer();
      new Mill(plan)
          .process(
              ModelSource.of(folder.resolve(words[1]).resolve("saved_model.pb")),
              Endpoints.NONE,
              rows);
      each.assertThat(rows.rows(ModelRow.MODELS).get(0))
          .as(line)
          .matches(
              model ->
                  words.length > 3
                      ? model.servingVerdict() == ServingVerdict.WONT_SERVE
                          && words[2].equals(model.gravestRule())
                      : model.servingVerdict() == ServingVerdict.SERVES);
    }
    each.assertAll();
  }

  @Test
  void mendedModelsAnswerAsTheirTwins() throws Exception {
    assertThat(run("mended_models.py", "same ")).hasSize(20);
  }
}
