package dev.graphmill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.export.ModelWriter;
import dev.graphmill.job.Cluster;
import dev.graphmill.query.Views;
import dev.graphmill.report.Report;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.storage.Entry;
import dev.graphmill.storage.Locations;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "report",
    description = "Write one offline HTML page about a run, with charts and a table of models.",
    footer = {
      "  graphmill optimize models/ --out warehouse --with findings,cluster_ops",
      "  graphmill report warehouse --to report.html"
    })
final class ReportCommand extends Subcommand {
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
      RunManifest chosen = warehouse.run(run.runId);
      String location = cluster.storage().locate(file);
      Entry existing = cluster.storage().at(location).stat(location);
      if (existing != null && existing.isFolder()) {
        throw new UsageException(
            file + " is a folder. Name the page to write, such as report.html.");
      }
      byte[] html =
          new Report(new Views(cluster, warehouse, chosen), chosen).html().getBytes(UTF_8);
      new ModelWriter(cluster.storage(), Locations.parent(location))
          .write(Locations.name(location), out -> out.write(html));
      out().println("Wrote " + file + " (" + Text.bytes(html.length) + ")");
    }
    return 0;
  }
}
