package dev.graphmill.cli;

import dev.graphmill.engine.Plan;
import dev.graphmill.protect.Endpoints;
import dev.graphmill.schemas.Table;
import dev.graphmill.schemas.Tables;
import dev.graphmill.verify.TensorFlowCheck;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What the core needs to know about graphs, beyond their files. */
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

  Endpoints endpoints() {
    return new Endpoints(names(inputs), names(outputs));
  }

  private static List<String> names(List<String> typed) {
    return typed.stream().map(String::strip).filter(name -> !name.isEmpty()).toList();
  }

  /** With no passes, nothing is rewritten. */
  Plan plan(Collection<Table> tables, @Nullable PassOptions passes) throws IOException {
    if (passes != null && passes.verify && !TensorFlowCheck.isInstalled()) {
      throw new IOException("--verify cannot run: " + TensorFlowCheck.NOT_INSTALLED + ".");
    }
    List<String> names = Tables.all().stream().filter(tables::contains).map(Table::name).toList();
    return passes == null
        ? new Plan(names, null, options, List.of(), false)
        : new Plan(names, String.join(",", passes.passes), options, passes.keep, passes.verify);
  }
}
