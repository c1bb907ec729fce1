package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Replays every {@code console} block of the README and the docs, in order, in one scratch folder.
 * A command must succeed, and print what follows it, if anything does. Only run ids may differ, and
 * a line of three dots ends the comparison. With {@code -Dgraphmill.regenerate} the output is
 * copied into the pages.
 */
class DocsExamplesTest {
  private static final Pattern EXAMPLE =
      Pattern.compile("^\\$ ((?:.*\\\\\n)*.*)\n((?:(?!\\$ |```).*\n)*)", Pattern.MULTILINE);

  /** The commands are too short to repay the optimizing compiler. */
  private static final String QUICK_START = "-XX:TieredStopAtLevel=1";

  @TempDir Path scratch;

  @Test
  void commandsWorkAsShown() throws Exception {
    Files.createSymbolicLink(scratch.resolve("graphmill"), Site.launcher());
    Files.createSymbolicLink(scratch.resolve("examples"), Site.EXAMPLES);
    Files.createSymbolicLink(scratch.resolve("docs"), Site.ROOT.resolve("docs"));
    int replayed = 0;
    for (String page :
        Stream.concat(
                Stream.of("README.md"),
                Runs.tree(Site.ROOT.resolve("docs")).stream()
                    .filter(name -> name.endsWith(".md"))
                    .map(name -> "docs/" + name))
            .toList()) {
      Matcher example = EXAMPLE.matcher(Files.readString(Site.ROOT.resolve(page)));
      StringBuilder fresh = new StringBuilder();
      while (example.find()) {
        String command = example.group(1);
        String shown = example.group(2);
        if (command.matches("(?s)((\\./)?graphmill|mkdir|echo) .*")
            && !command.contains("../shared")) {
          shown = replay(page, command, shown);
          replayed++;
        }
        example.appendReplacement(fresh, Matcher.quoteReplacement("$ " + command + "\n" + shown));
      }
      if (Boolean.getBoolean("graphmill.regenerate")) {
        Files.writeString(Site.ROOT.resolve(page), example.appendTail(fresh));
      }
    }
    assertThat(replayed).isGreaterThan(5);
  }

  /** An indented command is not replayed, so only one that needs a remote store may be. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "audits",
        "clustering",
        "commands",
        "cookbook",
        "mlir",
        "operations",
        "passes",
        "report",
        "serving",
        "spark",
        "specialist-rewrites",
        "verifying",
        "view",
        "will-it-serve"
      })
  void localCommandsAreInConsoleBlocks(String page) throws Exception {
    assertThat(Files.readAllLines(Site.ROOT.resolve("docs/" + page + ".md")))
        .filteredOn(line -> line.matches(" {4}(\\./)?graphmill .*"))
        .allMatch(line -> line.contains("://"));
  }

  /** Returns what the page should show. */
  private String replay(String page, String command, String shown) throws Exception {
    String printed =
        Program.output(
            scratch,
            Map.of(
                "GRAPHMILL_TENSORFLOW",
                scratch.resolve("tensorflow").toString(),
                "GRAPHMILL_JAVA_OPTS",
                QUICK_START),
            "bash",
            "-c",
            command.replaceFirst("^graphmill", "./graphmill"));
    if (shown.isBlank()) {
      return shown;
    }
    if (shown.endsWith("...\n")
        && shown.lines().reduce((first, last) -> last).orElseThrow().equals("...")) {
      printed =
          printed
              .lines()
              .limit(shown.lines().count() - 1)
              .collect(Collectors.joining("\n", "", "\n...\n"));
    }
    if (!Boolean.getBoolean("graphmill.regenerate")) {
      assertThat(withoutRunIds(printed))
          .as("%s: %s (-Dgraphmill.regenerate updates the page)", page, command)
          .isEqualTo(withoutRunIds(shown));
    }
    return printed;
  }

  private static String withoutRunIds(String output) {
    return output.replaceAll("\\d{8}T\\w+-\\w+", "RUN");
  }
}
