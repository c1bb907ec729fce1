package dev.graphmill.sarif;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.stream.JsonWriter;
import dev.graphmill.audit.FindingRow;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.WaivedFindingRow;
import dev.graphmill.audit.rules.Findings;
import dev.graphmill.schemas.ErrorRow;
import dev.graphmill.schemas.FileRow;
import dev.graphmill.schemas.Table;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.Warehouse;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A run as a SARIF file. Results are streamed, since a registry can have millions. */
public final class SarifLog {
  private static final String SCHEMA =
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();

  private final Warehouse warehouse;
  private final RunManifest run;

  /** Models below {@code root} are named relative to it, as code-scanning tools want. */
  private final Path root;

  public SarifLog(Warehouse warehouse, RunManifest run, Path root) {
    this.warehouse = warehouse;
    this.run = run;
    this.root = root;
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
    write(json.name("tool"), objects.tool(run.graphmillVersion()));
    write(json.name("originalUriBaseIds"), objects.baseUris());
    json.name("results").beginArray();
    writeEach(json, FindingRow.FINDINGS, objects::result);
    writeEach(json, WaivedFindingRow.WAIVED_FINDINGS, objects::suppressedResult);
    json.endArray();
    json.name("invocations").beginArray().beginObject().name("executionSuccessful").value(true);
    json.name("toolExecutionNotifications").beginArray();
    writeEach(json, ErrorRow.ERRORS, objects::notification);
    json.endArray().endObject().endArray();
  }

  private <R extends Record> void writeEach(
      JsonWriter json, Table<R> table, Function<R, Object> toObject) throws IOException {
    warehouse.forEachRow(run.runId(), table, row -> write(json, toObject.apply(row)));
  }

  private static void write(JsonWriter json, Object value) {
    GSON.toJson(value, value.getClass(), json);
  }
}
