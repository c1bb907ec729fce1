package dev.graphmill.warehouse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonSyntaxException;
import dev.graphmill.schemas.Table;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A run's {@code run.json}, which has the fields of all the components side by side. The run exists
 * once this is written.
 */
public record RunManifest(Header header, Request request, Totals totals, Contents contents) {
  /** Which run this is, and what wrote it. */
  public record Header(int formatVersion, String runId, String graphmillVersion) {}

  /**
   * What was asked for.
   *
   * @param settings a hash of the version, tables, passes and options, for incremental runs
   * @param inputs null in the runs of early releases
   */
  public record Request(
      String command, List<String> arguments, String settings, @Nullable InputRecord inputs) {}

  /** What the run met, and what it took. */
  public record Totals(
      Map<String, Long> counts,
      Map<String, Long> errors,
      Map<String, Long> skipped,
      List<String> kernels,
      Map<String, Long> timingsMillis) {}

  /**
   * What the run's folder holds.
   *
   * @param refersTo earlier runs that hold optimized bytes for this one
   * @param parts null in the runs of early releases
   */
  public record Contents(
      List<String> tables, List<String> refersTo, @Nullable List<PartRecord> parts) {}

  /** A Parquet file as it was written, by its path in the run's folder. */
  public record PartRecord(String file, long rows, long bytes, String crc32c)
      implements Serializable {}

  /**
   * Where the run's listing began, for {@code export --all}.
   *
   * @param base the folder that relative paths start from
   * @param listed the inputs, but for single files that have a row in {@code files}
   */
  public record InputRecord(String base, List<String> listed) {}

  /** A {@code run.json} that is lost, damaged or of a newer format. */
  public static final class Unusable extends IOException {
    private static final long serialVersionUID = 1L;

    private final boolean newer;

    Unusable(String message, boolean newer) {
      super(message);
      this.newer = newer;
    }

    boolean isNewer() {
      return newer;
    }
  }

  public static final int FORMAT_VERSION = 2;

  /**
   * From this version on, a rewritten graph may need the rows of {@code optimized_weights}. An
   * earlier release would export it with the original's checkpoint, and must refuse the run.
   */
  static final int FIRST_WITH_WEIGHTS = 2;

  private static final String CHECKSUM = "checksum";
  private static final List<String> REQUIRED =
      List.of(
          "run_id", "command", "arguments", "settings", "tables", "refers_to", "counts", "errors");

  private static final Gson JSON =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .setPrettyPrinting()
          .disableHtmlEscaping()
          .create();

  static RunManifest parse(String location, String text) throws Unusable {
    try {
      JsonObject json = JSON.fromJson(text, JsonObject.class);
      require(json != null && json.has("format_version"), "it has no format_version");
      int version = requireNonNull(json).get("format_version").getAsInt();
      if (version > FORMAT_VERSION) {
        throw new Unusable(
            "%s has warehouse format version %d, and this Graphmill reads up to version %d. Use a newer Graphmill."
                .formatted(location, version, FORMAT_VERSION),
            true);
      }
      JsonElement checksum = json.remove(CHECKSUM);
      require(
          checksum == null || checksum.getAsString().equals(checksumOf(json)),
          "it fails its checksum");
      REQUIRED.forEach(name -> require(json.has(name), "it has no " + name));
      return new RunManifest(
          JSON.fromJson(json, Header.class),
          JSON.fromJson(json, Request.class),
          JSON.fromJson(json, Totals.class),
          JSON.fromJson(json, Contents.class));
    } catch (JsonSyntaxException
        | UnsupportedOperationException
        | IllegalStateException
        | NumberFormatException e) {
      throw new Unusable(location + " is damaged: it is not the JSON of a run.", false);
    } catch (JsonParseException e) {
      throw new Unusable(location + " is damaged: " + e.getMessage() + ".", false);
    }
  }

  private static void require(boolean holds, String fault) {
    if (!holds) {
      throw new JsonParseException(fault);
    }
  }

  /** Of the compact form, so that a change of layout or of line ends does no harm. */
  private static String checksumOf(JsonObject json) {
    CRC32C checksum = new CRC32C();
    checksum.update(json.toString().getBytes(UTF_8));
    return Part.hex(checksum);
  }

  String toJson() {
    JsonObject json = new JsonObject();
    for (Record component : List.of(header, request, totals, contents)) {
      JSON.toJsonTree(component)
          .getAsJsonObject()
          .entrySet()
          .forEach(field -> json.add(field.getKey(), field.getValue()));
    }
    json.addProperty(CHECKSUM, checksumOf(json));
    return JSON.toJson(json) + "\n";
  }

  public String runId() {
    return header.runId();
  }

  public boolean has(Table<?> table) {
    return contents.tables().contains(table.name());
  }

  /** What the run's command line gave for a flag. */
  public List<String> valuesOf(String flag) {
    List<String> values = new ArrayList<>();
    String previous = "";
    for (String argument : request.arguments()) {
      if (previous.equals(flag)) {
        values.add(argument);
      } else if (argument.startsWith(flag + "=")) {
        values.add(argument.substring(flag.length() + 1));
      }
      previous = argument;
    }
    return values;
  }

  public long count(String name) {
    return totals.counts().getOrDefault(name, 0L);
  }
}
