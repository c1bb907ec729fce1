package dev.graphmill.cli;

import dev.graphmill.audit.FindingRow;
import dev.graphmill.audit.WaivedFindingRow;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.engine.Tables;
import dev.graphmill.job.Cluster;
import dev.graphmill.job.JobRequest;
import dev.graphmill.job.MillJob;
import dev.graphmill.job.NoGraphsException;
import dev.graphmill.job.PerFileSettings;
import dev.graphmill.job.Tally;
import dev.graphmill.job.Waiver;
import dev.graphmill.job.WaiverFile;
import dev.graphmill.schemas.Table;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.storage.Opener;
import dev.graphmill.storage.Secrets;
import dev.graphmill.storage.Storage;
import dev.graphmill.tables.rewrites.DeclinedRow;
import dev.graphmill.warehouse.RunManifest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code scan}, {@code optimize} and {@code audit} share: one job, with other defaults. */
abstract class JobCommand extends Subcommand {
  @Parameters(
      paramLabel = "INPUT",
      description = "Files, folders, archives or globs, on any Hadoop file system.")
  List<String> inputs = new ArrayList<>();

  @Option(
      names = "--out",
      paramLabel = "WAREHOUSE",
      required = true,
      order = 0,
      description = "The folder to write this job's tables in, as a new run.")
  String warehouse;

  @Option(
      names = "--with",
      paramLabel = "TABLE",
      split = ",",
      order = 20,
      description = "More tables to write, or `all`.")
  List<String> with = new ArrayList<>();

  @Option(
      names = "--include",
      paramLabel = "GLOB",
      order = 21,
      description = "Read only the files that match.")
  List<String> include = new ArrayList<>();

  @Option(
      names = "--exclude",
      paramLabel = "GLOB",
      order = 22,
      description = "Leave out the files and folders that match.")
  List<String> exclude = new ArrayList<>();

  @Option(
      names = "--paths-from",
      paramLabel = "FILE",
      order = 23,
      description = "A text file with one more input on each line.")
  List<String> pathLists = new ArrayList<>();

  @Option(
      names = "--content-column",
      paramLabel = "NAME",
      order = 24,
      description = "The inputs are Parquet tables, with model files in this binary column.")
  @Nullable String contentColumn;

  @Option(
      names = "--name-column",
      paramLabel = "NAME",
      order = 25,
      description = "With --content-column, the column that holds each model's name.")
  @Nullable String nameColumn;

  @Option(
      names = "--manifest",
      paramLabel = "CSV",
      order = 26,
      description =
          "Rows of path,inputs,outputs: what callers feed and fetch. The columns samples and requests_per_second are optional.")
  @Nullable String manifest;

  @Option(
      names = "--incremental",
      order = 60,
      description = "Read only the files that changed since the last run with these options.")
  boolean incremental;

  @Option(names = "--strict", order = 61, description = "Exit with 1 if there is any errors row.")
  boolean strict;

  @Option(
      names = "--time-limit",
      paramLabel = "SECONDS",
      order = 62,
      description = "The time limit for one file. Default: 600.")
  double timeLimitSeconds = 600;

  @Option(
      names = "--memory-limit",
      paramLabel = "MIB",
      order = 63,
      description =
          "The memory that all models in one process may use at once. Default: 80%% of its heap.")
  long memoryMebibytes;

  @Option(
      names = "--waive",
      paramLabel = "RULE=GLOB",
      order = 52,
      description = "Waive the findings of a rule, or of `all`, for the paths that match.")
  List<String> waivers = new ArrayList<>();

  @Option(
      names = "--waivers",
      paramLabel = "CSV",
      order = 52,
      description = "Rows of rule,path,reason: the findings to waive, and why.")
  List<String> waiverFiles = new ArrayList<>();

  @Mixin GraphOptions graph;
  @Mixin SparkOptions spark;

  /** The run, once it is in the warehouse. */
  @Nullable RunManifest written;

  /** The plan that writes these tables and the command's own. */
  abstract MillPlan plan(Set<Table<?>> tables) throws IOException;

  /** The file of {@code --samples}, for a command that takes one. */
  @Nullable String samples() {
    return null;
  }

  /** Whether {@code --with} may name the table. */
  boolean canAdd(Table<?> table) {
    return !Tables.REWRITING.contains(table) && table != DeclinedRow.DECLINED;
  }

  /** Whether a finished run still counts as a failure. */
  boolean fails(Tally tally) {
    return strict && tally.total("errors") > 0;
  }

  /** Refuses, before the job starts, what {@link #writeExtras} could not write. */
  void checkExtras(Storage storage) throws IOException {}

  /** Writes what the command makes of a finished run, besides its tables. */
  void writeExtras(Storage storage, RunManifest run) throws IOException {}

  @Override
  public Integer call() throws IOException {
    spark.jars.load();
    JobRequest request = request();
    try (Cluster cluster = spark.cluster(spec.name())) {
      checkExtras(cluster.storage());
      MillJob job = new MillJob(cluster, request);
      // Making the plan loads the op catalogue and the registries, which overlaps with Spark's
      // start-up.
      PerFileSettings perFile = perFileSettings(cluster.storage());
      MillJob.Finished run = job.run(perFile);
      written = run.manifest();
      new Summary(run.tally(), out())
          .print(run.manifest(), Secrets.remove(warehouse), perFile.plan().verify());
      out().flush();
      run.warnings().forEach(this::warn);
      warnOfSpecialFiles(run.tally());
      if (perFile.plan().pipeline() != null
          && run.manifest().totals().kernels().contains("scalar")) {
        warn(
            "the vector kernels were off, so large weights took longer. They need a JVM with --add-modules=jdk.incubator.vector and its optimizing compiler.");
      }
      long guessed = run.tally().total("guessed");
      if (guessed > 0) {
        warn(Summary.guessWarning(guessed));
      }
      writeExtras(cluster.storage(), run.manifest());
      if (!run.tally().readAnything()) {
        err().println("graphmill: Found no TensorFlow graph or other model that could be read.");
        return Main.FAILED;
      }
      return fails(run.tally()) ? Main.FAILED : 0;
    } catch (NoGraphsException e) {
      new Summary(e.tally(), err()).printLeftOut(true);
      warnOfSpecialFiles(e.tally());
      throw e;
    }
  }

  private void warnOfSpecialFiles(Tally tally) {
    tally
        .specialFiles()
        .forEach(path -> warn("skipped " + path + ", which is a pipe, socket or device."));
  }

  private JobRequest request() throws IOException {
    if (inputs.isEmpty() && pathLists.isEmpty()) {
      throw new UsageException("Name at least one INPUT: a file, a folder or a glob.");
    }
    if (nameColumn != null && contentColumn == null) {
      throw new UsageException("--name-column needs --content-column.");
    }
    if (!(timeLimitSeconds > 0) || memoryMebibytes < 0) {
      throw new UsageException("--time-limit and --memory-limit must be above 0.");
    }
    return new JobRequest(
        new JobRequest.Invocation(
            spec.name(), RecordedArguments.of(spec.commandLine().getParseResult().originalArgs())),
        new JobRequest.Sources(
            inputs,
            pathLists,
            include,
            exclude,
            contentColumn == null ? null : new Opener.TableColumns(contentColumn, nameColumn)),
        manifest,
        samples(),
        warehouse,
        incremental);
  }

  private PerFileSettings perFileSettings(Storage storage) throws IOException {
    List<Waiver> waived = new ArrayList<>();
    // The first waiver that covers a finding counts, so those with a reason go first.
    for (String file : waiverFiles) {
      waived.addAll(WaiverFile.read(storage, file));
    }
    waivers.stream().map(Waiver::parse).forEach(waived::add);
    waived.stream()
        .map(Waiver::rule)
        .filter(rule -> !rule.equals(Waiver.ANY_RULE))
        .forEach(GraphOptions::requireRule);
    return new PerFileSettings(
        plan(tables()),
        graph.endpoints(),
        waived,
        Duration.ofNanos((long) (Math.min(timeLimitSeconds, 1e9) * 1e9)),
        memoryMebibytes << 20);
  }

  private Set<Table<?>> tables() {
    Set<Table<?>> tables = new HashSet<>(Tables.ALWAYS);
    for (String name : with) {
      List<Table<?>> named =
          name.strip().equals("all")
              ? Tables.OPTIONAL.stream().filter(this::canAdd).toList()
              : List.of(Tables.named(name.strip()));
      if (!named.stream().allMatch(this::canAdd)) {
        throw new UsageException("--with cannot add " + name + ": `graphmill optimize` writes it.");
      }
      tables.addAll(named);
    }
    if (graph.asksForFindings()) {
      tables.add(FindingRow.FINDINGS);
    }
    if (tables.contains(FindingRow.FINDINGS) && !(waivers.isEmpty() && waiverFiles.isEmpty())) {
      tables.add(WaivedFindingRow.WAIVED_FINDINGS);
    }
    return tables;
  }
}
