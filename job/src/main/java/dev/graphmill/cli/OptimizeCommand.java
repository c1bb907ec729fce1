package dev.graphmill.cli;

import dev.graphmill.engine.MillPlan;
import dev.graphmill.engine.Tables;
import dev.graphmill.schemas.Table;
import java.io.IOException;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "optimize",
    description =
        "Optimize every model into a warehouse, for `export` to write out. Inputs are not changed.",
    footer = {
      "  graphmill optimize models/ --out warehouse",
      "  graphmill optimize models/ --out warehouse --passes inference --manifest endpoints.csv"
    })
final class OptimizeCommand extends JobCommand {
  @Mixin PassOptions passes;

  @Option(
      names = "--stats-only",
      order = 13,
      description = "Report the savings, but do not store the optimized models.")
  boolean statsOnly;

  @Option(
      names = "--measure",
      order = 13,
      description =
          "Verify a few variants of each model, measure their cold start, peak memory and latency, and keep the best. That may be the original.")
  boolean measure;

  @Override
  @Nullable String samples() {
    return passes.samples;
  }

  @Override
  boolean canAdd(Table<?> table) {
    return !Tables.REWRITING.contains(table) && !Tables.MEASURING.contains(table);
  }

  @Override
  MillPlan plan(Set<Table<?>> tables) throws IOException {
    tables.addAll(Tables.REWRITING);
    if (measure) {
      tables.addAll(Tables.MEASURING);
      passes.verify = true;
    }
    if (statsOnly) {
      Tables.MODEL_BYTES.forEach(tables::remove);
    }
    return graph.plan(tables, passes);
  }
}
