package dev.graphmill.job;

import dev.graphmill.engine.Tables;
import dev.graphmill.storage.ArchiveSlicer;
import dev.graphmill.storage.Audience;
import dev.graphmill.storage.Audiences;
import dev.graphmill.storage.Inputs;
import dev.graphmill.storage.ListedFile;
import dev.graphmill.storage.Lister;
import dev.graphmill.storage.Listing;
import dev.graphmill.storage.Opener;
import dev.graphmill.storage.Packer;
import dev.graphmill.storage.Selection;
import dev.graphmill.storage.Storage;
import dev.graphmill.storage.StoreProbes;
import dev.graphmill.warehouse.PartWriter;
import dev.graphmill.warehouse.RunManifest;
import dev.graphmill.warehouse.RunWriter;
import dev.graphmill.warehouse.Warehouse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/** The one Spark job behind {@code scan}, {@code optimize} and {@code audit}. */
public final class MillJob {
  /** A run that was published. */
  public record Finished(RunManifest manifest, Tally tally, List<String> warnings) {}

  private final Cluster cluster;
  private final Storage storage;
  private final JobRequest request;
  private final Inputs inputs;
  private final Selection selection;
  private final @Nullable Manifest manifest;
  private final Warehouse warehouse;
  private final Map<String, Long> timings = new LinkedHashMap<>();
  private long lapStart = System.nanoTime();

  /** Checks that the inputs exist, and then starts Spark in the background. */
  public MillJob(Cluster cluster, JobRequest request) throws IOException {
    this.cluster = cluster;
    this.storage = cluster.storage();
    this.request = request;
    inputs = new Inputs(storage);
    for (String typed : request.sources().inputs()) {
      inputs.add(typed);
    }
    for (String typed : request.sources().pathLists()) {
      inputs.addListed(typed);
    }
    selection = inputs.select(request.sources().include(), request.sources().exclude());
    manifest = request.manifest() == null ? null : Manifest.read(storage, request.manifest());
    warehouse = new Warehouse(storage, storage.locate(request.warehouse()));
    cluster.start();
  }

  /** Lists the inputs, runs the tasks and publishes the run. If this throws, no run is left. */
  public Finished run(PerFileSettings perFile) throws IOException {
    SampleFiles.Loaded commonSamples =
        request.samples() == null
            ? null
            : SampleFiles.Loaded.of(SampleFiles.named(storage, request.samples()));
    Lister lister =
        new Lister(
            storage,
            selection,
            warehouse.runsFolder(),
            request.sources().table() != null,
            Tables.needEveryFormat(perFile.plan().tables()));
    Listing listing = TreeWalk.list(cluster, lister, inputs.starts());
    Manifest.Matched callers =
        manifest == null
            ? new Manifest.Matched(new TreeMap<>(), null)
            : manifest.match(storage, selection, listing.files(), perFile.plan().verify());
    lap("list");
    cluster.prepareFirstJob();

    Opener opener = new Opener(storage, selection, request.sources().table());
    String settings = SettingsHash.of(perFile, opener);
    List<String> warnings = new ArrayList<>();
    RunManifest earlier =
        request.incremental()
            ? warehouse.newest(
                run -> run.request().settings().equals(settings),
                fault -> warnings.add(fault.getMessage()))
            : null;
    try (RunWriter writer =
        new RunWriter(
            warehouse,
            earlier == null ? List.of() : List.of(earlier.runId()),
            readersOf(listing))) {
      TaskEnvironment environment =
          new TaskEnvironment(
              warehouse,
              writer.runId(),
              opener,
              StoreProbes.among(listing.files()),
              perFile,
              callers.byPath(),
              callers.unmatched(),
              commonSamples);
      Tally tally = new Tally();
      listing.skipped().forEach((kind, count) -> tally.count(Tally.Group.SKIPPED, kind, count));
      List<PartWriter.Written> written = new ArrayList<>();
      for (Work.Result result :
          execute(environment, tasksFor(environment, listing.files(), earlier))) {
        tally.addAll(result.tally());
        written.addAll(result.written());
      }
      lap("tasks");
      if (tally.total("graphs") == 0 && tally.get(Tally.Group.MODELS).isEmpty()) {
        throw new NoGraphsException(tally);
      }
      RunManifest published = manifest(environment, settings, tally, listing, written);
      writer.publish(written, published);
      return new Finished(published, tally, warnings);
    }
  }

  /** The tables tell of every input, so only those who may read them all may read the run. */
  private Audience readersOf(Listing listing) throws IOException {
    Audiences audiences = new Audiences(storage, warehouse.runsFolder());
    Audience readers = listing.audience();
    for (String start : inputs.starts()) {
      readers = readers.and(audiences.ofFoldersAbove(start));
    }
    return readers;
  }

  private List<Work> tasksFor(
      TaskEnvironment environment, List<ListedFile> files, @Nullable RunManifest earlier)
      throws IOException {
    Increment split =
        earlier == null
            ? new Increment(files, List.of(), Set.of())
            : Increment.since(earlier, environment, files);
    PartChecks.require(cluster, split.reliedOn());
    int cores = cluster.cores();
    List<Work> tasks = new ArrayList<>();
    boolean readsCheckpoints = new MemoryNeed(environment.perFile().plan()).readsCheckpoints();
    Packer.pack(
            sliced(environment.opener(), split.toRead()),
            readsCheckpoints ? ListedFile::costWithCompanions : ListedFile::cost,
            cores)
        .forEach(batch -> tasks.add(new ReadWork(new FileList(batch), readsCheckpoints)));
    Packer.pack(split.toCarry(), CarryWork.Share::cost, cores)
        .forEach(batch -> tasks.add(new CarryWork(batch)));
    lap("start");
    return tasks;
  }

  /** The files, with each archive that would keep one core busy too long in slices. */
  private List<ListedFile> sliced(Opener opener, List<ListedFile> files) {
    ArchiveSlicer slicer = ArchiveSlicer.forJob(opener, files, cluster.cores());
    List<ListedFile> large = files.stream().filter(slicer::isWorthSlicing).toList();
    if (large.isEmpty()) {
      return files;
    }
    List<ListedFile> all = new ArrayList<>(files);
    all.removeIf(slicer::isWorthSlicing);
    cluster.runEach(large, slicer::slice).forEach(all::addAll);
    return all;
  }

  private List<Work.Result> execute(TaskEnvironment environment, List<Work> tasks) {
    if (tasks.isEmpty()) {
      return List.of();
    }
    SparkContext spark = cluster.spark().sc();
    try (Progress progress = new Progress(tasks)) {
      spark.addSparkListener(progress);
      try {
        return cluster.runEach(tasks, task -> task.run(environment, TaskContext.getPartitionId()));
      } finally {
        spark.removeSparkListener(progress);
      }
    }
  }

  private RunManifest manifest(
      TaskEnvironment environment,
      String settings,
      Tally tally,
      Listing listing,
      List<PartWriter.Written> written) {
    Set<String> listed = new TreeSet<>(inputs.starts());
    listing.files().forEach(file -> listed.remove(file.location()));
    List<String> holders =
        tally.get(Tally.Group.HOLDERS).keySet().stream()
            .filter(id -> !id.equals(environment.runId()))
            .sorted()
            .toList();
    List<RunManifest.PartRecord> parts =
        written.stream()
            .map(PartWriter.Written::part)
            .sorted(Comparator.comparing(RunManifest.PartRecord::file))
            .toList();
    return new RunManifest(
        new RunManifest.Header(RunManifest.FORMAT_VERSION, environment.runId(), Product.version()),
        new RunManifest.Request(
            request.invocation().command(),
            request.invocation().arguments(),
            settings,
            new RunManifest.InputRecord(selection.base(), List.copyOf(listed))),
        new RunManifest.Totals(
            new TreeMap<>(tally.get(Tally.Group.COUNTS)),
            tally.get(Tally.Group.ERRORS),
            tally.get(Tally.Group.SKIPPED),
            List.copyOf(tally.get(Tally.Group.KERNELS).keySet()),
            timings),
        new RunManifest.Contents(environment.perFile().plan().tableNames(), holders, parts));
  }

  private void lap(String name) {
    long now = System.nanoTime();
    timings.put(name, (now - lapStart) / 1_000_000);
    lapStart = now;
  }
}
