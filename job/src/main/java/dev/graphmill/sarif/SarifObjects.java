package dev.graphmill.sarif;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.audit.FindingRow;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.audit.WaivedFindingRow;
import dev.graphmill.schemas.ErrorRow;
import dev.graphmill.schemas.FileRow;
import dev.graphmill.storage.FolderState;
import dev.graphmill.storage.Locations;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns rows into the objects of SARIF. Components are named as in the standard; null is left out.
 */
final class SarifObjects {
  private static final String ROOT = "SRCROOT";
  private static final Pattern SCHEME_AND_SLASHES = Pattern.compile("^([^:/]+:)?/+");

  /** TensorFlow numbers functions anew at each export. */
  private static final Pattern FUNCTION_COUNTERS = Pattern.compile("_\\d+");

  record Text(String text) {}

  record Help(String text, String markdown) {}

  record Configuration(String level) {}

  record Rule(
      String id,
      Text shortDescription,
      Text fullDescription,
      Help help,
      Configuration defaultConfiguration) {}

  record Driver(String name, String version, List<Rule> rules) {}

  record Tool(Driver driver) {}

  record Artifact(String uri, @Nullable String uriBaseId) {}

  record Region(int startLine) {}

  record PhysicalLocation(Artifact artifactLocation, Region region) {}

  record LogicalLocation(String name, String fullyQualifiedName) {}

  record Location(
      PhysicalLocation physicalLocation, @Nullable List<LogicalLocation> logicalLocations) {}

  record Suppression(String kind, String status, @Nullable String justification) {}

  record Properties(
      String path, long graphIndex, @Nullable String op, @Nullable Boolean reachable) {}

  record Result(
      String ruleId,
      int ruleIndex,
      String level,
      Text message,
      List<Location> locations,
      Map<String, String> partialFingerprints,
      List<Suppression> suppressions,
      Properties properties) {}

  record Notification(String level, Text message, List<Location> locations) {}

  private final List<RuleInfo> rules;
  private final List<String> ruleIds;
  private final Map<String, FileRow> fileByPath;
  private final Path root;
  private final Map<String, Integer> timesSeen = new HashMap<>();

  SarifObjects(List<RuleInfo> rules, Map<String, FileRow> fileByPath, Path root) {
    this.rules = rules;
    this.ruleIds = rules.stream().map(RuleInfo::id).toList();
    this.fileByPath = fileByPath;
    this.root = root;
  }

  Tool tool(String version) {
    return new Tool(
        new Driver("Graphmill", version, rules.stream().map(SarifObjects::rule).toList()));
  }

  Map<String, Artifact> baseUris() {
    return Map.of(ROOT, new Artifact(root.toUri().toASCIIString(), null));
  }

  Result result(FindingRow finding) {
    return result(finding, List.of());
  }

  Result suppressedResult(WaivedFindingRow waived) {
    return result(
        waived.finding(), List.of(new Suppression("external", "accepted", waived.reason())));
  }

  Notification notification(ErrorRow error) {
    return new Notification(
        "error",
        new Text(error.code() + ": " + error.message()),
        List.of(new Location(placeOf(error.path()), null)));
  }

  static Notification warning(String sentence) {
    return new Notification("warning", new Text(sentence), List.of());
  }

  private Result result(FindingRow finding, List<Suppression> suppressions) {
    String path = finding.graph().path();
    String node = Objects.requireNonNullElse(finding.node(), "");
    String qualified = finding.function().isEmpty() ? node : finding.function() + "/" + node;
    String fingerprint = fingerprintOf(finding);
    // Tools show the file and the message, so the message says where in the file.
    String where =
        (sourceOf(path).equals(path) ? "" : " [in " + relativePathOf(path) + "]")
            + (node.isEmpty() ? "" : " [at " + qualified + "]");
    return new Result(
        finding.rule(),
        ruleIds.indexOf(finding.rule()),
        levelOf(finding.severity()),
        new Text(finding.message() + where),
        List.of(
            new Location(
                placeOf(path),
                node.isEmpty() ? null : List.of(new LogicalLocation(node, qualified)))),
        // GitHub tells alerts apart by the first, and would else hash line 1 of the file for them
        // all.
        Map.of("primaryLocationLineHash", fingerprint, "graphmillFinding/v1", fingerprint),
        suppressions,
        new Properties(path, finding.graph().graphIndex(), finding.op(), finding.reachable()));
  }

  /** The same wherever the registry is checked out, and after the model is exported again. */
  private String fingerprintOf(FindingRow finding) {
    String identity =
        FolderState.hash(
            Arrays.asList(
                    relativePathOf(finding.graph().path()),
                    finding.graph().graphIndex(),
                    finding.rule(),
                    FUNCTION_COUNTERS.matcher(finding.function()).replaceAll(""),
                    finding.node(),
                    finding.op())
                .toString());
    return identity + ":" + timesSeen.merge(identity, 1, Integer::sum);
  }

  /** A model has no lines, but code-scanning tools want one. */
  private PhysicalLocation placeOf(String path) {
    return new PhysicalLocation(artifactOf(path), new Region(1));
  }

  /** Always relative, since GitHub refuses a whole log for one URI of another scheme. */
  private Artifact artifactOf(String path) {
    String prefix = root.toString().replaceFirst("/?$", "/");
    String source = sourceOf(path);
    if (source.startsWith(prefix)) {
      return new Artifact(escaped(source.substring(prefix.length())), ROOT);
    }
    String relative = SCHEME_AND_SLASHES.matcher(relativePathOf(path)).replaceFirst("");
    if (path.startsWith(source + Locations.INSIDE)) {
      // Under the inputs, an archive counts as a folder that is named after it.
      int member = path.length() - source.length() - Locations.INSIDE.length();
      int folder = relative.lastIndexOf('/', relative.length() - member - 2) + 1;
      relative = relative.substring(0, folder) + Locations.name(source);
    }
    return new Artifact(escaped(relative), null);
  }

  private String sourceOf(String path) {
    FileRow file = fileByPath.get(path);
    return file == null ? path : file.source();
  }

  private String relativePathOf(String path) {
    FileRow file = fileByPath.get(path);
    return file == null ? path : file.relativePath();
  }

  private static String escaped(String path) {
    return URLEncoder.encode(path, UTF_8).replace("+", "%20").replace("%2F", "/");
  }

  private static Rule rule(RuleInfo rule) {
    String help = rule.summary() + "\n\n" + rule.remedy();
    String summary = rule.summary().replace("`", "");
    return new Rule(
        rule.id(),
        new Text(summary.split("(?<=\\.) ", 2)[0]),
        new Text(summary),
        new Help(help.replace("`", ""), help),
        new Configuration(levelOf(rule.severity())));
  }

  private static String levelOf(Severity severity) {
    return severity == Severity.INFO ? "note" : severity.label();
  }
}
