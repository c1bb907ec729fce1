package dev.graphmill.audit.rules;

import static java.util.Objects.requireNonNull;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Severity;
import dev.graphmill.audit.targets.TensorFlowRelease;
import dev.graphmill.facts.serving.Execution;
import dev.graphmill.facts.serving.ServedModel;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Site;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.formats.SavedModelFormat;
import dev.graphmill.ops.FactTable;
import dev.graphmill.ops.OpSet;
import dev.graphmill.tables.Subject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.tensorflow.proto.TensorInfo;

/** What only {@code --target serving} refuses: the limits of TensorFlow Serving's own CPU build. */
final class StockServer {
  private static final Set<String> ADDED_OPS =
      FactTable.rows(StockServer.class, "server-ops.tsv").stream()
          .map(row -> row[0])
          .collect(Collectors.toUnmodifiableSet());
  private static final TensorFlowRelease RELEASE = TensorFlowRelease.newest();
  private static final OpSet CALLS_PYTHON = OpSet.of("PyFunc", "PyFuncStateless", "EagerPyFunc");
  private static final Pattern FILE_NAME = Pattern.compile("(?s)(.*/)?saved_model\\.pb(txt)?");

  /** A part of a device's name that no device of one process with one CPU has. */
  private static final Pattern FOREIGN_DEVICE =
      Pattern.compile("(?i)[gt]pu|job:(?!localhost(/|$)|\\*)|(cpu|task|replica):0*[1-9]");

  private StockServer() {}

  static boolean hasOp(String op) {
    return RELEASE.op(op) != null || ADDED_OPS.contains(op) || op.startsWith("TFText>");
  }

  static String noSavedModel(String format) {
    return "A server loads only SavedModels, and this is a " + format + " file";
  }

  /** A model among a SavedModel's assets is not what is deployed. */
  static boolean isAsset(ModelSource source) {
    try {
      return source.isAsset();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void check(Audit audit) {
    Subject subject = audit.subject();
    if (isAsset(subject.source())) {
      return;
    }
    if (!SavedModelFormat.holds(subject.file())) {
      audit.reportGraph(Severity.ERROR, noSavedModel(subject.file().formatName()));
      return;
    }
    boolean hasFolder = !subject.source().folder().equals(ModelFolder.NONE);
    if (subject.file().isGzip()
        || (hasFolder && !FILE_NAME.matcher(subject.source().path()).matches())) {
      audit.reportGraph(
          Severity.ERROR,
          "A server looks only for an uncompressed saved_model.pb or saved_model.pbtxt");
    }
    if (ServedModel.pickedFrom(subject.file()) == null) {
      audit.reportGraph(
          Severity.ERROR,
          "No graph has the one tag \"serve\", which a server asks for. This one has "
              + requireNonNull(subject.model().meta()).tags());
    }
    ReleaseCheck.checkVersions(audit, RELEASE);
    checkDevices(audit);
    ServedModel served = audit.usage().served();
    if (served != null) {
      checkPython(audit, served);
      served
          .publicSignatures()
          .forEach(
              (name, signature) -> {
                checkDense(audit, name, "input", signature.getInputsMap());
                checkDense(audit, name, "output", signature.getOutputsMap());
              });
    }
  }

  /** A session places the whole top level as it opens, and a server allows no soft placement. */
  private static void checkDevices(Audit audit) {
    Body top = audit.graph().top();
    Map<String, List<Site>> byDevice =
        Arrays.stream(top.nodes())
            .filter(node -> top.deviceId(node) != 0)
            .mapToObj(node -> new Site(top, node))
            .collect(
                Collectors.groupingBy(
                    site -> top.device(site.node()), TreeMap::new, Collectors.toList()));
    byDevice.forEach(
        (device, sites) -> {
          if (FOREIGN_DEVICE.matcher(device).find()) {
            audit.reportGroup(
                Severity.ERROR,
                sites,
                "A server has no device " + device + "; run the pass clear-devices");
          }
        });
  }

  private static void checkPython(Audit audit, ServedModel served) {
    for (Body body : audit.graph().bodies()) {
      for (int node : body.nodesWithOp(CALLS_PYTHON)) {
        Site site = new Site(body, node);
        Execution.Need need = body.function() == null ? Execution.Need.ALWAYS : served.need(site);
        if (need != Execution.Need.NEVER) {
          audit.report(
              need == Execution.Need.ALWAYS ? Severity.ERROR : Severity.WARNING,
              site,
              site.op() + " calls Python, which a server does not have");
        }
      }
    }
  }

  /** A server looks each key up by one tensor's name, and a composite has none. */
  private static void checkDense(
      Audit audit, String signature, String role, Map<String, TensorInfo> infos) {
    new TreeMap<>(infos)
        .forEach(
            (key, info) -> {
              if (info.hasCooSparse() || info.hasCompositeTensor()) {
                audit.reportGraph(
                    Severity.ERROR,
                    "The %s \"%s\" of %s is a ragged or sparse tensor, and a server handles only dense ones"
                        .formatted(role, key, ServedModel.describe(signature)));
              }
            });
  }
}
