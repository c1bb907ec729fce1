package dev.graphmill.sarif;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.stream.JsonWriter;
import dev.graphmill.audit.FindingRow;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.audit.WaivedFindingRow;
import dev.graphmill.audit.rules.Findings;
import dev.graphmill.schemas.ErrorRow;
import dev.graphmill.schemas.FileRow;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.Warehouse;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A run as a SARIF file. Unless it is to be complete, it holds what GitHub's code scanning takes.
 */
public final class SarifLog {
  private static final String SCHEMA =
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();

  private static final int MOST_RESULTS = 25_000;

  // GitHub takes 10 MB. These two leave room for the rules.
  private static final long RESULT_BYTES = 9_500_000;
  private static final long NOTIFICATION_BYTES = 300_000;

  /** The indent and comma around an item. */
  private static final int BYTES_PER_LINE = 16;

  /** One array of the log. Its items are streamed, since a registry can have millions. */
  private final class Items {
    private final JsonWriter json;
    private long bytesLeft;
    private long written;
    private long leftOut;

    Items(JsonWriter json, long bytes) {
      this.json = json;
      this.bytesLeft = bytes;
    }

    void add(Supplier<Object> item) {
      // Once one is left out all later ones are, so that none takes the place of a graver one.
      String text = leftOut > 0 ? "" : GSON.toJson(item.get());
      bytesLeft -= text.getBytes(UTF_8).length + BYTES_PER_LINE;
      if (!complete && (bytesLeft < 0 || written == MOST_RESULTS)) {
        leftOut++;
        return;
      }
      try {
        json.jsonValue(text);
        written++;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private final Warehouse warehouse;
  private final RunManifest run;

  /** Models below {@code root} are named relative to it, as code-scanning tools want. */
  private final Path root;

  private final boolean complete;
  private long findingsLeftOut;

  /** A complete log has no limits, and holds the waived findings too. */
  public SarifLog(Warehouse warehouse, RunManifest run, Path root, boolean complete) {
    this.complete = complete;
    this.warehouse = warehouse;
    this.run = run;
    this.root = root;
  }

  /** How many findings did not fit the log that was written. */
  public long findingsLeftOut() {
    return findingsLeftOut;
  }

  /** Closes the stream. */
  public void writeTo(OutputStream out) throws IOException {
    try (JsonWriter json = new JsonWriter(new BufferedWriter(new OutputStreamWriter(out, UTF_8)))) {
      json.setIndent("  ");
      json.beginObject().name("$schema").value(SCHEMA).name("version").value("2.1.0");
      json.name("runs").beginArray().beginObject();
      writeRun(json);
      json.endObject().endArray().endObject();
    }
  }

  private void writeRun(JsonWriter json) throws IOException {
    Map<String, FileRow> files = new HashMap<>();
    warehouse.forEachRow(run.runId(), FileRow.FILES, file -> files.put(file.path(), file));
    List<RuleInfo> rules = Findings.rules();
    SarifObjects objects = new SarifObjects(rules, files, root);
    write(json.name("tool"), objects.tool(run.header().graphmillVersion()));
    write(json.name("originalUriBaseIds"), objects.baseUris());
    json.name("results").beginArray();
    Items results = new Items(json, RESULT_BYTES);
    for (Severity severity : Severity.values()) {
      warehouse.forEachRow(
          run.runId(),
          FindingRow.FINDINGS,
          finding -> {
            if (finding.severity() == severity) {
              results.add(() -> objects.result(finding));
            }
          });
    }
    if (complete) { // GitHub ignores suppressions, and would open an alert for each.
      warehouse.forEachRow(
          run.runId(),
          WaivedFindingRow.WAIVED_FINDINGS,
          waived -> results.add(() -> objects.suppressedResult(waived)));
    }
    findingsLeftOut = results.leftOut;
    json.endArray();
    json.name("invocations").beginArray().beginObject().name("executionSuccessful").value(true);
    json.name("toolExecutionNotifications").beginArray();
    Items errors = new Items(json, NOTIFICATION_BYTES);
    warehouse.forEachRow(
        run.runId(), ErrorRow.ERRORS, error -> errors.add(() -> objects.notification(error)));
    noteLeftOut(json, results.leftOut, "findings");
    noteLeftOut(json, errors.leftOut, "errors");
    json.endArray().endObject().endArray();
  }

  private static void noteLeftOut(JsonWriter json, long count, String table) {
    if (count > 0) {
      write(
          json,
          SarifObjects.warning(
              count
                  + " "
                  + table
                  + " were left out, to stay within GitHub's limits. The warehouse has them all."));
    }
  }

  private static void write(JsonWriter json, Object value) {
    GSON.toJson(value, value.getClass(), json);
  }
}
