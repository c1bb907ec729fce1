package dev.graphmill.cli;

import dev.graphmill.export.Encoding;
import dev.graphmill.export.ExportJob;
import dev.graphmill.export.ExportRequest;
import dev.graphmill.export.ExportResult;
import dev.graphmill.io.mlir.Islands;
import dev.graphmill.job.Cluster;
import dev.graphmill.options.Options;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.storage.Secrets;
import dev.graphmill.tables.rewrites.OptimizedRow;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "export",
    description = "Write a run's optimized models as files, in the folder layout of the inputs.",
    footer = {
      "  graphmill export warehouse --to optimized",
      "  graphmill export warehouse --to serving --all --verified-only",
      "  graphmill export warehouse --to serving --new-versions --dry-run",
      "  graphmill export warehouse --to smaller --where 'nodes_after < nodes_before' --format pbtxt"
    })
final class ExportCommand extends Subcommand {
  @Mixin RunOptions run;

  @Option(
      names = "--to",
      paramLabel = "DIR",
      required = true,
      order = 0,
      description = "The folder to write in.")
  String folder;

  @Option(
      names = "--where",
      paramLabel = "SQL",
      order = 1,
      description =
          "Choose the rewrites to export, by a condition on the columns of `graphs` and `rewrites`.")
  @Nullable String where;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      order = 2,
      description =
          "pb, pbtxt, mlir, or graphdef for one plain frozen graph. Default: each model's own.")
  @Nullable Encoding encoding;

  @Option(
      names = "--signature",
      paramLabel = "NAME",
      order = 2,
      description =
          "The signature for --format graphdef. Default: serving_default, or the only one.")
  @Nullable String signature;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      order = 2,
      description =
          "`mlir.islands=merged` writes MLIR with few islands. Default: the run's setting.")
  Map<String, String> options = new LinkedHashMap<>();

  @Option(
      names = "--verified-only",
      order = 3,
      description = "Write the original of each changed model that --verify did not find equal.")
  boolean verifiedOnly;

  @Option(
      names = "--all",
      order = 4,
      description = "Write the whole registry, including unoptimized models and all other files.")
  boolean all;

  @Option(
      names = "--new-versions",
      order = 5,
      description =
          "As --all, but give each changed version a new number, so that a running server loads it.")
  boolean newVersions;

  @Option(
      names = "--dry-run",
      order = 6,
      description = "Show what would be written, removed and refused, and change nothing.")
  boolean dryRun;

  @Mixin WriteOptions writing;
  @Mixin SparkOptions spark;

  @Override
  public Integer call() throws IOException {
    if (signature != null && encoding != Encoding.GRAPHDEF) {
      throw new UsageException("--signature is for --format graphdef.");
    }
    if (verifiedOnly && writing.allowUnverified) {
      throw new UsageException("Give either --verified-only or --allow-unverified.");
    }
    new Options(options).check(List.of(Islands.OPTION));
    all |= newVersions;
    if (all && (encoding == Encoding.MLIR || encoding == Encoding.GRAPHDEF)) {
      throw new UsageException(
          "--all writes a registry to serve, and no server loads --format "
              + encoding.name().toLowerCase(Locale.ROOT)
              + ".");
    }
    try (Cluster cluster = spark.cluster("export")) {
      Warehouse warehouse = Warehouse.open(cluster.storage(), run.warehouse);
      // A run that was to store graphs and found none must not be passed over for an older one.
      RunManifest chosen = run.choose(warehouse, each -> each.has(OptimizedRow.OPTIMIZED));
      if (chosen == null || chosen.count("optimized_files") == 0) {
        throw new IOException(
            (chosen == null ? run.warehouse : "Run " + chosen.runId())
                + " has no optimized graphs. Run `graphmill optimize` without --stats-only.");
      }
      ExportRequest request =
          new ExportRequest(
              cluster.storage().locate(folder),
              where,
              encoding,
              islands(chosen),
              signature,
              unverified(),
              all,
              newVersions,
              writing.followLinks,
              writing.overwrite,
              dryRun);
      ExportResult result = new ExportJob(cluster, warehouse, chosen, request).run();
      print(result, chosen);
      return result.refusals().isEmpty() ? 0 : Main.FAILED;
    }
  }

  private Islands islands(RunManifest chosen) {
    String merged = Islands.OPTION.key() + "=" + Islands.MERGED.label();
    boolean runWasTold =
        chosen.request().arguments().contains(merged)
            || chosen.request().arguments().contains("--set=" + merged);
    return options.isEmpty() && runWasTold
        ? Islands.MERGED
        : new Options(options).get(Islands.OPTION);
  }

  private ExportRequest.Unverified unverified() {
    if (verifiedOnly) {
      return ExportRequest.Unverified.KEEP_ORIGINAL;
    }
    return writing.allowUnverified
        ? ExportRequest.Unverified.WRITE
        : ExportRequest.Unverified.WRITE_UNLESS_TRIED;
  }

  private void print(ExportResult result, RunManifest chosen) {
    result
        .refusals()
        .forEach(refusal -> err().println("Refused " + Text.printable(Secrets.remove(refusal))));
    result.tensorNames().forEach(line -> out().println(Text.printable(line)));
    String wrote = dryRun ? "Would write " : "Wrote ";
    if (dryRun) {
      result.written().forEach(path -> out().println(wrote + Text.printable(path)));
    }
    result
        .renumbered()
        .forEach(
            (from, to) ->
                out()
                    .println(
                        Text.printable(
                            (dryRun ? "Would publish " : "Published ") + from + " as " + to)));
    result
        .removed()
        .forEach(
            path -> out().println((dryRun ? "Would remove " : "Removed ") + Text.printable(path)));
    String models = Text.count(result.count(ExportResult.Count.MODELS), "model");
    out().println(wrote + models + " of run " + chosen.runId() + " to " + Secrets.remove(folder));
    if (all) {
      out()
          .printf(
              dryRun ? "Would keep %s, and copy %s%n" : "Kept %s, and copied %s%n",
              Text.count(result.count(ExportResult.Count.ORIGINALS), "original"),
              Text.count(result.count(ExportResult.Count.OTHER_FILES), "other file"));
    }
    long heldBack = result.count(ExportResult.Count.HELD_BACK);
    if (heldBack > 0) {
      out()
          .println(
              wrote
                  + "the original for "
                  + Text.count(heldBack, "unverified model")
                  + (verifiedOnly
                      ? ""
                      : "; `rewrites.verify_reason` says why --verify could not run it"));
    }
    long unverified = result.count(ExportResult.Count.UNVERIFIED);
    if (unverified > 0) {
      warn(
          wrote.toLowerCase(Locale.ROOT)
              + Text.count(unverified, "unverified model")
              + ". `optimize --verify` checks them; --verified-only writes their originals.");
    }
    long guessed = result.count(ExportResult.Count.GUESSED);
    if (guessed > 0) {
      warn(Summary.guessWarning(guessed));
    }
    result.warnings().forEach(this::warn);
  }
}
