package dev.graphmill.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SarifAndWaiversTest extends CommandTest {
  private static final String READS_A_FILE =
      """
      node { name: "name" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
      node { name: "text" op: "ReadFile" input: "name" }
      """;

  /** Follows names and indexes that are joined by dots. */
  private static JsonElement at(JsonElement json, String steps) {
    JsonElement found = json;
    for (String step : steps.split("\\.", -1)) {
      found =
          found.isJsonArray()
              ? found.getAsJsonArray().get(Integer.parseInt(step))
              : found.getAsJsonObject().get(step);
    }
    return found;
  }

  private static String text(JsonElement json, String steps) {
    return at(json, steps).getAsString();
  }

  private static JsonElement runIn(Path sarif) throws IOException {
    return at(JsonParser.parseString(Files.readString(sarif)), "runs.0");
  }

  private Map<Path, JsonElement> resultsByFile(JsonElement run) {
    Map<Path, JsonElement> results = new HashMap<>();

    for (JsonElement result : at(run, "results").getAsJsonArray()) {
      String uri = text(result, "locations.0.physicalLocation.artifactLocation.uri");
      assertThat(URI.create(uri).isAbsolute()).isFalse();
      results.put(models.resolve(URI.create(uri).getPath()), result);
      assertThat(text(run, "tool.driver.rules." + text(result, "ruleIndex") + ".id"))
          .isEqualTo(text(result, "ruleId"));
    }
    return results;
  }

  @Test
  void sarifHasEachFindingWithItsPlaceAndItsWaiver() throws IOException {
    Path awkward = put("a b#1%+é.pbtxt", GRAPH.replace("Relu", "MyOp"));
    Path waived = put("legacy/reader.pbtxt", READS_A_FILE);
    Path archive = models.resolve("old.zip");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
      zip.putNextEntry(new ZipEntry("inner.pbtxt"));
      zip.write(READS_A_FILE.getBytes(UTF_8));
    }
    Path waivers =
        Files.writeString(
            scratch.resolve("waivers.csv"),
            "\ufeffRule;Path;Op;Reason\r\n\r\nhost-effect;legacy/**;;\"Reads \"\"vocab\"\"; agreed\"\r\n"
                + "all;old.zip;WriteFile;Not this op\r\n");
    Path sarif = scratch.resolve("out/audit.sarif");

    job("audit", "--waivers", waivers, "--sarif", sarif);
    assertThat(resultsByFile(runIn(sarif))).containsOnlyKeys(awkward, archive);

    job("audit", "--waivers", waivers, "--sarif", sarif, "--sarif-complete");
    JsonElement run = runIn(sarif);
    Map<Path, JsonElement> results = resultsByFile(run);
    assertThat(results).containsOnlyKeys(awkward, waived, archive);
    assertThat(text(results.get(awkward), "level")).isEqualTo("error");
    assertThat(text(results.get(waived), "suppressions.0.justification"))
        .isEqualTo("Reads \"vocab\"; agreed");
    assertThat(at(results.get(archive), "suppressions").getAsJsonArray()).isEmpty();
    assertThat(text(results.get(archive), "message.text")).contains("inner.pbtxt");
    assertThat(
            results.values().stream()
                .map(result -> at(result, "partialFingerprints.primaryLocationLineHash")))
        .doesNotHaveDuplicates();
    assertThat(rows("findings", "rule")).containsExactlyInAnyOrder("unknown-op", "host-effect");

    put("empty.pb", "");
    job("audit", "--waivers", waivers, "--sarif", sarif, "--sarif-complete", "--incremental");
    JsonElement again = runIn(sarif);
    assertThat(resultsByFile(again)).containsAllEntriesOf(results);
    assertThat(text(again, "invocations.0.toolExecutionNotifications.0.message.text"))
        .startsWith("EMPTY_FILE");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          rule,path/host-effect,a | needs a header row with the columns rule, path and reason
          rule,path,reason/host-effect,a, | has no reason
          rule,path,reason/host-efect,a,why | names the rule 'host-efect'
          rule,path,reason/all,a,why/all,{a,why | Line 3 of the waiver file
          rule,path,ops,reason/all,a,ReadFile,why | has a column 'ops'
          rule,path,reason,expires/all,a,why,2030 | has a column 'expires'
          rule,path,reason,op,# who/all,a,ReadFile | has fewer cells than the header
          ,rule,path,reason/ReadFile,all,a,why | has more cells than the header
          rule,path,reason/all,a,one, two | Quote a cell that has a comma
          """)
  void badWaiverFileIsExplained(String lines, String message) throws IOException {
    Path waivers = Files.writeString(scratch.resolve("w.csv"), lines.replace('/', '\n'));
    put("a.pbtxt", GRAPH);
    fails(2, message, "audit", models, "--out", warehouse, "--waivers", waivers);
  }

  @Test
  void waiverFileInAnotherEncodingIsRefused() throws IOException {
    Path waivers = Files.writeString(scratch.resolve("w.csv"), "rule,path,reason", UTF_16);
    put("a.pbtxt", GRAPH);
    fails(2, "not UTF-8", "audit", models, "--out", warehouse, "--waivers", waivers);
  }

  @Test
  void sarifReplacesOnlyAnEarlierLog() throws IOException {
    Path model = put("a.pbtxt", GRAPH);
    Path notes = Files.writeString(scratch.resolve("notes.sarif"), "mine");
    job("scan");
    Path inRun = warehouse.resolve("runs/" + newest().runId() + "/audit.sarif");
    Map<String, Integer> before = contents(scratch);
    for (Path file : List.of(model, notes, inRun)) {
      fails(2, "overwrite", "audit", "--sarif", file, models, "--out", warehouse);
    }
    assertThat(contents(scratch)).isEqualTo(before);
  }

  @Test
  void sarifKeepsTheGravestThatFitAndCountsTheRest() throws IOException {
    int readers = 26_000;
    put(
        "a.pbtxt",
        READS_A_FILE
            + IntStream.range(1, readers)
                .mapToObj("node { name: 'r%s' op: 'ReadFile' input: 'name' }"::formatted)
                .collect(Collectors.joining()));
    put("z.pbtxt", GRAPH.replace("Relu", "MyOp"));
    Path sarif = scratch.resolve("audit.sarif");
    Result printed = job("audit", "--sarif", sarif);
    JsonElement run = runIn(sarif);
    int kept = at(run, "results").getAsJsonArray().size();
    assertThat(Files.size(sarif)).isBetween(9_000_000L, 10_000_000L);
    assertThat(kept).isLessThanOrEqualTo(25_000);
    assertThat(text(run, "results.0.ruleId")).isEqualTo("unknown-op");
    assertThat(text(run, "invocations.0.toolExecutionNotifications.0.message.text"))
        .startsWith((readers + 1 - kept) + " findings were left out");
    assertThat(printed.err()).contains("leaves out");
  }
}
