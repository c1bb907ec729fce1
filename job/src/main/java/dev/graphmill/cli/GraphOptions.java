package dev.graphmill.cli;

import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.rules.Findings;
import dev.graphmill.audit.rules.OpLists;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.engine.Pipeline;
import dev.graphmill.engine.Tables;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.options.Options;
import dev.graphmill.schemas.Table;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.verify.TensorFlowCheck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The flags that say how to treat each graph: its inputs and outputs, options and audit settings.
 */
final class GraphOptions {
  @Option(
      names = "--inputs",
      paramLabel = "TENSOR",
      split = ",",
      order = 30,
      description = "The tensors that callers feed.")
  List<String> inputs = new ArrayList<>();

  @Option(
      names = "--outputs",
      paramLabel = "TENSOR",
      split = ",",
      order = 31,
      description = "The tensors that callers fetch, and the nodes that they run.")
  List<String> outputs = new ArrayList<>();

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      order = 32,
      description = "An option of a pass or an analysis; see `graphmill passes`.")
  Map<String, String> options = new LinkedHashMap<>();

  @Option(
      names = "--target",
      paramLabel = "NAME",
      order = 50,
      description =
          "Find what would block serving, tflite, tfjs, onnx, or a release of TensorFlow such as tf-2.15.")
  @Nullable String target;

  @Option(
      names = "--op-list",
      paramLabel = "FILE",
      order = 51,
      description = "Audit against another runtime's ops: an OpList, or one name to a line.")
  @Nullable Path opList;

  @Option(
      names = "--disable",
      paramLabel = "RULE",
      split = ",",
      order = 52,
      description = "Audit rules to switch off.")
  List<String> disabled = new ArrayList<>();

  /** Whether a flag was given that only shows in the findings. */
  boolean asksForFindings() {
    return target != null || opList != null;
  }

  static void requireRule(String id) {
    List<String> ids = Findings.rules().stream().map(RuleInfo::id).toList();
    if (!ids.contains(id)) {
      throw new UsageException(
          "There is no rule '" + id + "'. The rules are " + String.join(", ", ids) + ".");
    }
  }

  private Map<String, String> settings() throws IOException {
    Map<String, String> settings = new HashMap<>(options);
    if (target != null) {
      settings.put("audit.target", target.toLowerCase(Locale.ROOT));
    }
    if (opList != null) {
      byte[] ops = Files.readAllBytes(opList);
      settings.put("audit.op-list", OpLists.toOption(opList.toString(), ops));
      settings.put("audit.op-definitions", OpLists.toDefinitionsOption(opList.toString(), ops));
    }
    if (!disabled.isEmpty()) {
      names(disabled).forEach(GraphOptions::requireRule);
      settings.put("audit.disable", String.join(",", names(disabled)));
    }
    return settings;
  }

  Endpoints endpoints() {
    return new Endpoints(names(inputs), names(outputs));
  }

  private static List<String> names(List<String> typed) {
    return typed.stream().map(String::strip).filter(name -> !name.isEmpty()).toList();
  }

  /** With no passes, nothing is rewritten. */
  MillPlan plan(Collection<Table<?>> tables, @Nullable PassOptions passes) throws IOException {

    if (passes != null && passes.verify && !TensorFlowCheck.isInstalled()) {
      throw new IOException("--verify cannot run: " + TensorFlowCheck.NOT_INSTALLED + ".");
    }
    List<Table<?>> ordered = Tables.all().stream().filter(tables::contains).toList();
    Options values = new Options(settings());
    if (passes == null) {
      return new MillPlan(ordered, null, values, List.of(), false);
    }
    MillPlan plan =
        new MillPlan(
            ordered,
            Pipeline.parse(String.join(",", passes.passes)),
            values,
            MillPlan.keepPatterns(passes.keep),
            passes.verify);
    if (passes.samples != null && !passes.verify && !plan.boundsCompression()) {
      throw new UsageException("--samples needs --verify.");
    }
    return plan.requiringWhatItNeeds();
  }
}
