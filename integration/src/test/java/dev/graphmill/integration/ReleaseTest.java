package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.tables.scan.GraphSummary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The archive, unpacked outside the checkout. */
class ReleaseTest {
  private static final Pattern RELATIVE_LINK = Pattern.compile("\\]\\((?!https?:)([^)#]+)");

  @TempDir static Path scratch;
  private static Path home;
  private static Path release;

  @BeforeAll
  static void unpack() throws Exception {
    home = Files.createDirectory(scratch.resolve("my tools"));
    Program.output(home, Map.of(), "tar", "xzf", Site.built("graphmill-0.1.0.tar.gz"));
    release = home.resolve("graphmill-0.1.0");
  }

  @Test
  void docsLinkOnlyToWhatTheArchiveHolds() throws Exception {
    List<Path> targets = new ArrayList<>();
    for (String file : Runs.tree(release)) {
      if (file.endsWith(".md")) {
        Path page = release.resolve(file);
        RELATIVE_LINK
            .matcher(Files.readString(page))
            .results()
            .forEach(link -> targets.add(page.resolveSibling(link.group(1))));
      }
    }
    assertThat(targets)
        .anyMatch(target -> target.toString().endsWith(".ipynb"))
        .allSatisfy(target -> assertThat(target).exists());
  }

  @Test
  void notebooksFindTheArchivesLauncherAndJar() throws Exception {
    String script =
        """
        from graphmill_notebook import MODELS, graphmill
        print(graphmill.view(MODELS / "while_loop.pb").html[:600])
        print(graphmill._launcher.jar(), graphmill._launcher.jar().exists())
        """;
    assertThat(
            Program.output(
                release.resolve("notebooks"),
                Map.of("GRAPHMILL_CDS", "off"),
                Site.tool("bin/python"),
                "-c",
                script))
        .contains("<title>Graphmill view", release.resolve("lib/graphmill-spark.jar") + " True");
  }

  @Test
  void runsFromAnywhereWithNoLocaleSet() throws Exception {
    assertThat(home.toFile().list()).containsExactly("graphmill-0.1.0");
    Path link =
        Files.createSymbolicLink(
            scratch.resolve("gm"), home.resolve("graphmill-0.1.0/bin/graphmill"));
    Path models = Files.createDirectory(scratch.resolve("modèles"));
    Files.copy(Site.EXAMPLES.resolve("batch_norm.pbtxt"), models.resolve("réseau.pbtxt"));
    Map<String, String> bare = Map.of("LC_ALL", "", "LANG", "", "GRAPHMILL_CDS", "off");

    try (Program job =
        new Program(
            scratch,
            bare,
            link,
            "optimize",
            "modèles",
            "--out",
            "warehouse",
            "--outputs",
            "probabilities")) {
      assertThat(job.finish()).contains("1 in 1 file").as("nothing on stderr").isEqualTo(job.log());
    }
    assertThat(Runs.rows(Runs.warehouse(scratch.resolve("warehouse")), GraphSummary.GRAPHS).get(0))
        .containsEntry("path", models + "/réseau.pbtxt");

    Program.output(scratch, bare, link, "install-tensorflow");
    assertThat(
            Program.output(
                scratch,
                bare,
                link,
                "rewrite",
                Site.EXAMPLES.resolve("regressor"),
                "-o",
                "smaller",
                "--verify"))
        .contains("Verified: equal");

    // The child process that runs TensorFlow inherits this choice of collector.
    Map<String, String> g1 = Map.of("GRAPHMILL_CDS", "off", "JAVA_TOOL_OPTIONS", "-XX:+UseG1GC");
    assertThat(
            Program.output(
                scratch,
                g1,
                link,
                "rewrite",
                Site.EXAMPLES.resolve("regressor"),
                "-o",
                "again",
                "--verify"))
        .contains("Verified: equal");
  }
}
