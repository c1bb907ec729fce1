package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The report in headless Chromium. Its own policy makes any request a console error. */
class ReportTest {
  /** Uses the page as a reader would, and leaves what it saw in the title. */
  private static final String READER =
      """
      <script>
      const seen = [document.querySelectorAll("#models tbody tr").length, document.querySelectorAll(".charts canvas").length];
      document.querySelectorAll("#models th button")[3].click();
      seen.push(document.querySelector("#models tbody td").textContent);
      const box = document.getElementById("search");
      box.value = "<IMG";
      box.dispatchEvent(new Event("input"));
      seen.push(document.querySelectorAll("#models tbody tr").length);
      document.querySelector("#models tbody tr").click();
      seen.push(document.querySelector("#detail").open, document.images.length);
      document.title = seen.join(" ");
      </script>
      """;

  @Test
  void opensCleanlySearchesSortsAndKeepsNamesAsText(@TempDir Path scratch) throws Exception {
    Path chromium = Site.onPath("chromium");
    Path models = Files.createDirectory(scratch.resolve("models"));
    Files.copy(Site.EXAMPLES.resolve("while_loop.pb"), models.resolve("loop.pb"));
    Files.writeString(
        models.resolve("<img src=x>.pbtxt"),
        "node { name: '</script><script>console.error(1)</script>' op: 'NoOp' }");
    Runs.graphmill("optimize", models, "--out", scratch, "--with", "findings,cluster_ops");
    Path page = scratch.resolve("report.html");
    Runs.graphmill("report", scratch, "--to", page);
    Files.writeString(page, READER, StandardOpenOption.APPEND);

    List<String> quiet =
        List.of(
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND");
    List<String> asRoot =
        System.getProperty("user.name").equals("root") ? List.of("--no-sandbox") : List.of();
    try (Program browser =
        new Program(
            scratch,
            Map.of(),
            chromium,
            quiet,
            asRoot,
            "--user-data-dir=" + scratch.resolve("profile"),
            "--enable-logging=stderr",
            "--dump-dom",
            page.toUri())) {
      String dom = browser.finish();
      assertThat(browser.log().lines().filter(line -> line.contains(":CONSOLE"))).isEmpty();
      assertThat(dom.substring(dom.indexOf("<title>"), dom.indexOf("</title>")))
          .isEqualTo("<title>2 5 loop.pb 1 true 0");
      assertThat(dom.contains("&lt;script&gt;console.error(1)&lt;/script&gt;</code>"))
          .as("the name is shown as text")
          .isTrue();
    }
  }
}
