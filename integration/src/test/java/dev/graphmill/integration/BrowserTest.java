package dev.graphmill.integration;

import static dev.graphmill.integration.Runs.graphmill;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Makes views and reports, and has the tests in {@code integration/browser} use them in Chromium.
 */
class BrowserTest {
  private static final String AWKWARD_GRAPH =
      """
      node { name: '</script><img src=x onerror=console.error(1)>' op: '<b>Op</b>'
             attr { key: 'text' value { s: '<i>value</i>' } } }
      node { name: 'caf\\303\\251/in' op: 'NoOp' input: '^absent' }
      node { name: '%s' op: 'NoOp' }
      node { name: '__proto__' op: 'NoOp' input: '^a//b/' }
      node { name: 'a//b/' op: 'NoOp' input: '^__proto__' }
      node { name: 'a//b' op: 'NoOp' }
      node { name: 'a/' op: 'NoOp' }
      node { name: 'twice' op: 'NoOp' }
      node { name: 'twice' op: 'NoOp' input: '^twice' }
      """
          .formatted("long".repeat(100));

  @TempDir Path pages;

  @Test
  void pagesWorkInARealBrowser() throws Exception {
    Path tests = Site.browserTests();
    Map<String, String> environment =
        Map.of(
            "GRAPHMILL_PAGES", pages.toString(),
            "GRAPHMILL_CHROMIUM", Site.onPath("chromium").toString());
    Path node = Site.onPath("node");
    writeViews();

    assertThat(Program.output(tests, environment, node, "--test-reporter=tap", "all.test.js"))
        .containsPattern("# pass [1-9]");
  }

  private void writeViews() throws IOException {
    Path loop = Site.EXAMPLES.resolve("while_loop.pb");
    Path batchNorm = Site.EXAMPLES.resolve("batch_norm.pbtxt");
    Path rewritten = pages.resolve("rewritten.pb");
    graphmill("rewrite", batchNorm, "--passes", "inference", "-o", rewritten);
    String chain =
        IntStream.range(1, 1000)
            .mapToObj(n -> "node { name: 'n%d' op: 'NoOp' input: '^n%d' }".formatted(n, n - 1))
            .collect(joining("\n", "node { name: 'n0' op: 'NoOp' }\n", ""));

    view("loop", loop, "--set", "xla.min-size=2");
    view("functions", Site.EXAMPLES.resolve("regressor"));
    view("passes", batchNorm, "--passes", "inference");
    view("rewritten", batchNorm, rewritten);
    view("unrelated", batchNorm, loop);
    view("awkward", Files.writeString(pages.resolve("<img src=x>.pbtxt"), AWKWARD_GRAPH));
    view("flat", Files.writeString(pages.resolve("flat.pbtxt"), chain));
  }

  private void view(String name, Object... arguments) {
    graphmill("view", List.of(arguments), "--to", pages.resolve("view-" + name + ".html"));
  }
}
