package dev.graphmill.cli;

import dev.graphmill.schemas.UsageException;
import dev.graphmill.warehouse.Pruner;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "runs",
    description = "List a warehouse's runs, or delete old and abandoned ones.",
    footer = {"  graphmill runs warehouse", "  graphmill runs warehouse --prune --keep 7"})
final class RunsCommand extends Subcommand {
  @Parameters(paramLabel = "WAREHOUSE", description = "The folder that a job's --out named.")
  String location;

  @Option(
      names = "--prune",
      order = 1,
      description = "Delete abandoned runs and, with --keep, old ones.")
  boolean prune;

  @Option(
      names = "--keep",
      paramLabel = "N",
      order = 2,
      description = "Keep the newest N finished runs, and the runs that they refer to.")
  @Nullable Integer keep;

  @Option(names = "--dry-run", order = 3, description = "Show what --prune would delete.")
  boolean dryRun;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      order = 4,
      description = "table (the default), csv or json.")
  RowFormat format = RowFormat.TABLE;

  @Mixin SparkOptions spark;

  @Override
  public Integer call() throws IOException {
    if (!prune && (keep != null || dryRun)) {
      throw new UsageException("--keep and --dry-run go with --prune.");
    }
    if (keep != null && keep < 1) {
      throw new UsageException("--keep must be at least 1.");
    }
    Pruner pruner =
        new Pruner(Warehouse.open(spark.cluster("runs").storage(), location), Pruner.DEFAULT_GRACE);
    List<Pruner.Run> runs = pruner.survey(this::warn);
    List<String> unneeded =
        prune ? pruner.unneeded(runs, keep == null ? Integer.MAX_VALUE : keep) : List.of();
    if (!dryRun) {
      for (String id : unneeded) {
        pruner.delete(id);
      }
    }
    List<List<@Nullable Object>> rows = new ArrayList<>();
    for (Pruner.Run run : runs) {
      String state = run.state().name().toLowerCase(Locale.ROOT);
      if (unneeded.contains(run.id())) {
        state = dryRun ? "to delete" : "deleted";
      }
      RunManifest manifest = run.manifest();
      rows.add(
          manifest == null
              ? Arrays.asList(run.id(), state, null, null, null, null)
              : Arrays.asList(
                  run.id(),
                  state,
                  manifest.request().command(),
                  manifest.count("graphs"),
                  manifest.count("errors"),
                  String.join(" ", manifest.contents().refersTo())));
    }
    format.print(
        List.of("run_id", "state", "command", "graphs", "errors", "refers_to"),
        rows.iterator(),
        out());
    return 0;
  }
}
