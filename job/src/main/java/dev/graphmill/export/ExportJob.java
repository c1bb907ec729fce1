package dev.graphmill.export;

import dev.graphmill.job.Cluster;
import dev.graphmill.query.Views;
import dev.graphmill.schemas.FileRow;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.storage.Audience;
import dev.graphmill.storage.Audiences;
import dev.graphmill.storage.Locations;
import dev.graphmill.storage.Packer;
import dev.graphmill.storage.Storage;
import dev.graphmill.storage.Store;
import dev.graphmill.warehouse.Part;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.io.IOUtils;
import org.apache.hadoop.util.ShutdownHookManager;

/** Writes a run's optimized models out as files, in Spark tasks. */
public final class ExportJob {
  /** Hadoop runs a hook of this priority after Spark has stopped, and before the stores close. */
  private static final int AFTER_SPARK_STOPS = 20;

  private final Cluster cluster;
  private final Storage storage;
  private final Warehouse warehouse;
  private final RunManifest run;
  private final ExportRequest request;
  private final ExportResult result = new ExportResult();
  private final Labeller labeller;

  public ExportJob(Cluster cluster, Warehouse warehouse, RunManifest run, ExportRequest request) {
    this.cluster = cluster;
    this.storage = warehouse.storage();
    this.warehouse = warehouse;
    this.run = run;
    this.request = request;
    this.labeller = Labeller.of(warehouse, run, request);
  }

  public ExportResult run() throws IOException {
    if (Locations.isWithin(real(request.folder()), real(warehouse.runsFolder()))) {
      throw new UsageException("That folder is a part of the warehouse. Export to another.");
    }
    SingleOutput.requireOutsideRuns(real(request.folder()));
    Bounds bounds = Bounds.of(storage, run, request.followLinks());
    if (request.newVersions()
        && real(request.folder())
            .equals(bounds.selection().base().isEmpty() ? "" : real(bounds.selection().base()))) {
      throw new UsageException(
          "New version numbers in the input folder would clash with your own future "
              + "versions. Export to another folder.");
    }
    cluster.start();
    RunModels stored = new RunModels(warehouse, run);
    ExportRecord record = new ExportRecord(storage, request.folder());
    Store store = storage.at(record.root());
    Set<String> chosen = request.where() == null ? null : matching(request.where());
    Registry registry = request.all() ? registry(stored, bounds) : null;
    List<ExportItem> items = new ArrayList<>();
    List<FileRow> leftOut = new ArrayList<>();
    for (FileRow model : stored.models()) {
      boolean isChosen = chosen == null || chosen.contains(model.path());
      if (registry == null && !isChosen) {
        leftOut.add(model);
      } else if (registry == null || !registry.staysPacked(model)) {
        items.add(stored.item(model, isChosen, request.unverified()));
      }
    }
    if (registry != null) {
      items.addAll(registry.besides(items.stream().map(ExportItem::file).toList()));
    }
    NewVersions versions =
        request.newVersions() ? new NewVersions(store, record, items, labeller) : NewVersions.NONE;
    items.replaceAll(versions::place);
    Targets targets = new Targets(items, leftOut, request.encoding());
    InputGuard inputs = guard(stored, items, targets);

    try (Staging staging =
        request.dryRun()
            ? Staging.unopened(storage, request.folder(), targets.isOneModel())
            : Staging.open(storage, request.folder(), targets.isOneModel())) {
      ModelWriter.Target target =
          new ModelWriter.Target(
              staging,
              record.root(),
              record.claims(),
              inputs,
              request.overwrite(),
              request.dryRun());
      Schedule schedule = new Schedule(targets, versions, stored, record, result);
      write(schedule, target, bounds);
      Set<Exported> present =
          new Leftovers(target, record, result)
              .remove(new Retention(request, labeller, stored, bounds, schedule, result));
      if (!request.dryRun()) {
        Audience readers = new Audiences(storage, record.root()).of(warehouse.resolve(run.runId()));
        record.save(present, staging, Objects.requireNonNullElse(readers, Audience.OWNER));
      }
    }
    HigherVersions.report(store, record.root(), targets.taken(), request, result);
    return result;
  }

  private String real(String location) throws IOException {
    return storage.at(location).realLocation(location);
  }

  private Set<String> matching(String where) throws IOException {
    String query =
        "SELECT DISTINCT path FROM graphs JOIN rewrites USING (path, graph_index) WHERE (\n"
            + where
            + "\n)";
    Set<String> paths = new HashSet<>();
    new Views(cluster, warehouse, run, warning -> result.warn(warehouse.location(), warning))
        .sql(query, Map.of())
        .collectAsList()
        .forEach(row -> paths.add(row.getString(0)));
    return paths;
  }

  private Registry registry(RunModels stored, Bounds bounds) throws IOException {
    RunManifest.InputRecord inputs = run.request().inputs();
    if (inputs == null) {
      throw new IOException(
          "Run " + run.runId() + " did not record its inputs, which --all needs. Optimize again.");
    }
    Set<String> avoid = Set.of(real(request.folder()), real(warehouse.runsFolder()));
    return new Registry(storage, inputs, stored, bounds, avoid, result);
  }

  /** Stops the export if a target is plainly an input. Tasks find those behind links. */
  private InputGuard guard(RunModels stored, List<ExportItem> items, Targets targets)
      throws IOException {
    Set<String> sources = new HashSet<>();
    stored.files().forEach(file -> sources.add(file.source()));
    items.forEach(item -> sources.add(item.file().source()));
    for (String target : targets.all()) {
      String location = Locations.child(request.folder(), target);
      if (sources.contains(location)) {
        throw new UsageException(
            "That would overwrite the input " + location + ". Export to another folder.");
      }
    }
    InputGuard guard = new InputGuard(storage, request.folder());
    guard.add(warehouse.runsFolder());
    for (String source : sources) {
      guard.addWithCompanions(source);
    }
    return guard;
  }

  private void write(Schedule schedule, ModelWriter.Target target, Bounds bounds)
      throws IOException {
    Map<String, Part> parts = warehouse.optimizedParts(run);
    Map<String, Part> weights = warehouse.optimizedWeightParts(run);
    Runnable onInterrupt = () -> IOUtils.closeQuietly(target.staging());
    ShutdownHookManager.get().addShutdownHook(onInterrupt, AFTER_SPARK_STOPS);
    String contentColumn = run.valuesOf("--content-column").stream().findFirst().orElse(null);
    try {
      schedule.run(
          wave -> {
            ExportTask.Setting setting =
                new ExportTask.Setting(
                    request,
                    target,
                    labeller,
                    bounds,
                    new ServerConfig(bounds, request.folder(), schedule.versions()),
                    warehouse.resolve(run.runId()),
                    contentColumn);
            return cluster.runEach(tasks(wave, parts, weights), task -> task.run(setting));
          });
    } catch (Exception e) { // Scala throws checked exceptions without declaring them.
      cluster.close(); // The other tasks must stop writing drafts before those are removed.
      throw e;
    } finally {
      if (!ShutdownHookManager.get().isShutdownInProgress()) {
        ShutdownHookManager.get().removeShutdownHook(onInterrupt);
      }
    }
  }

  /** One task for each Parquet file of rewritten bytes. The rest is packed by size. */
  private List<ExportTask> tasks(
      List<ExportItem> items, Map<String, Part> parts, Map<String, Part> weights) {
    Map<String, List<ExportItem>> byPart = new TreeMap<>();
    Map<String, List<ExportItem>> bySource = new TreeMap<>();
    for (ExportItem item : items) {
      FileRow file = item.file();
      boolean rewritten = item.version() == ExportItem.Version.REWRITTEN;
      (rewritten ? byPart : bySource)
          .computeIfAbsent(
              rewritten ? file.optimizedFile() : file.source(), unused -> new ArrayList<>())
          .add(item);
    }
    List<ExportTask> tasks = new ArrayList<>();
    byPart.forEach(
        (name, inPart) ->
            tasks.add(
                new ExportTask(
                    parts.getOrDefault(name, new Part(warehouse.resolve(name), 0, null)),
                    weights.get(name),
                    inPart)));
    for (List<List<ExportItem>> sources :
        Packer.pack(List.copyOf(bySource.values()), ExportJob::cost, cluster.cores())) {
      tasks.add(new ExportTask(null, null, sources.stream().flatMap(List::stream).toList()));
    }
    return tasks;
  }

  /** Making any file costs about as much as copying a megabyte. */
  private static long cost(List<ExportItem> items) {
    return items.stream().mapToLong(item -> item.file().bytes() + (1 << 20)).sum();
  }
}
