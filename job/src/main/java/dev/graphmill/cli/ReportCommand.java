package dev.graphmill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.export.InputGuard;
import dev.graphmill.export.ModelWriter;
import dev.graphmill.export.Staging;
import dev.graphmill.job.Cluster;
import dev.graphmill.query.Views;
import dev.graphmill.report.Report;
import dev.graphmill.schemas.FileRow;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.storage.Entry;
import dev.graphmill.storage.Locations;
import dev.graphmill.storage.Secrets;
import dev.graphmill.storage.Storage;
import dev.graphmill.storage.Store;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "report",
    description =
        "Write one offline HTML page about a run: its models, findings, savings and errors.",
    footer = {
      "  graphmill optimize models/ --out warehouse --with findings,cluster_ops",
      "  graphmill report warehouse --to report.html"
    })
final class ReportCommand extends Subcommand {
  private static final int TITLE_WITHIN_BYTES = 1024;

  @Mixin RunOptions run;

  @Option(
      names = "--to",
      paramLabel = "FILE.html",
      required = true,
      order = 0,
      description = "The page to write.")
  String file;

  @Mixin SparkOptions spark;

  @Override
  public Integer call() throws IOException {
    try (Cluster cluster = spark.cluster("report")) {
      Warehouse warehouse = Warehouse.open(cluster.storage(), run.warehouse);
      RunManifest chosen = run.choose(warehouse, this::warn);
      Storage storage = cluster.storage();
      String location = storage.locate(file);
      requireNoInput(warehouse, chosen, location);
      byte[] html =
          new Report(
                  new Views(cluster, warehouse, chosen, this::warn), chosen, Report.Limits.DEFAULT)
              .html()
              .getBytes(UTF_8);
      String folder = Locations.parent(location);
      try (Staging staging = Staging.open(storage, folder, false)) {
        new ModelWriter(staging, folder, new InputGuard(storage, folder))
            .write(Locations.name(location), out -> out.write(html));
      }
      out().println("Wrote " + Secrets.remove(file) + " (" + Text.bytes(html.length) + ")");
    }
    return 0;
  }

  /**
   * The page may replace an earlier report, or a file that is named like a page and is no input.
   */
  private void requireNoInput(Warehouse warehouse, RunManifest chosen, String location)
      throws IOException {
    Store store = warehouse.storage().at(location);
    Entry existing = store.stat(location);
    if (existing != null && existing.isFolder()) {
      throw new UsageException(file + " is a folder. Name the page to write, such as report.html.");
    }
    String real = store.realLocation(location);
    if (Locations.isWithin(real, warehouse.store().realLocation(warehouse.runsFolder()))) {
      throw new UsageException(
          "That would overwrite a part of the warehouse. Write to another place.");
    }
    if (existing == null || (existing.kind() == Entry.Kind.FILE && isReport(store, location))) {
      return;
    }
    InputGuard inputs = new InputGuard(warehouse.storage(), Locations.parent(real));
    Set<String> sources = new HashSet<>();
    warehouse.forEachRow(chosen.runId(), FileRow.FILES, row -> sources.add(row.source()));
    for (String source : sources) {
      inputs.addWithCompanions(source);
    }
    inputs.requireNoneAt(real);
    if (existing.size() > 0 && !location.matches("(?is).*\\.html?")) {
      throw new UsageException(
          "That would overwrite " + file + ", which is no report. Name an .html file.");
    }
  }

  private static boolean isReport(Store store, String location) throws IOException {
    try (InputStream in = store.open(location)) {
      return new String(in.readNBytes(TITLE_WITHIN_BYTES), UTF_8)
          .contains("<title>Graphmill report");
    }
  }
}
