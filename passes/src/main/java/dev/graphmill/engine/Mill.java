package dev.graphmill.engine;

import static java.util.Objects.requireNonNull;

import dev.graphmill.audit.FindingRow;
import dev.graphmill.audit.ModelRow;
import dev.graphmill.audit.Severity;
import dev.graphmill.audit.rules.Findings;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.formats.Formats;
import dev.graphmill.io.layered.UnreadFormats;
import dev.graphmill.io.mlir.Islands;
import dev.graphmill.io.reader.ModelReader;
import dev.graphmill.io.reader.Reading;
import dev.graphmill.io.reader.Skips;
import dev.graphmill.options.Option;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.driver.Stage;
import dev.graphmill.schemas.Column;
import dev.graphmill.schemas.ErrorRow;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.GraphId;
import dev.graphmill.schemas.RowSink;
import dev.graphmill.schemas.Table;
import dev.graphmill.tables.Analysis;
import dev.graphmill.tables.LayeredSubject;
import dev.graphmill.tables.Rows;
import dev.graphmill.tables.Subject;
import dev.graphmill.verify.Samples;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Processes one file: reads it, runs the analyses and the passes, and emits the rows. The batch
 * job, the SQL functions and the single-file commands all come through here. A mill is not
 * thread-safe.
 */
public final class Mill {
  private final Set<Table<?>> tables;

  /**
   * The tables that were asked for, and the findings if only the {@code models} table needs them.
   */
  private final Set<Table<?>> filled;

  private final List<Analysis> analyses;
  private final Options options;
  private final @Nullable Optimizer optimizer;

  /** Runs no pass, for a model that must stay as it is. */
  private final @Nullable Optimizer keeper;

  private ModelReader reader;
  private Predicate<Column<?>> needed = column -> true;

  public Mill(MillPlan plan) {
    this(plan, plan.pipeline() == null ? null : plan.pipeline().stages());
  }

  /**
   * Runs these stages in place of the plan's pipeline. They may hold passes that are not
   * registered.
   */
  public Mill(MillPlan plan, @Nullable List<Stage> stages) {
    tables = new HashSet<>(plan.tables());
    filled = new HashSet<>(tables);
    if (tables.contains(ModelRow.MODELS)) {
      filled.add(FindingRow.FINDINGS);
    }
    analyses =
        Analyses.all().stream().filter(one -> !Collections.disjoint(one.tables(), filled)).toList();
    options = plan.options();
    optimizer = stages == null ? null : new Optimizer(stages, plan);
    keeper = stages == null || stages.isEmpty() ? null : new Optimizer(List.of(), plan);
    // A rewritten file is returned to the caller and points into the read buffer, so only a scan
    // can reuse that buffer.
    reader = forFormats(optimizer == null ? ModelReader.reusingMemory() : new ModelReader());
  }

  /** For a caller that is done with a file's rows and its outcome before it asks for the next. */
  public Mill reusingMemory() {
    if (optimizer != null) {
      reader = forFormats(ModelReader.reusingMemory());
    }
    return this;
  }

  private ModelReader forFormats(ModelReader plain) {
    return Tables.needEveryFormat(tables) ? plain.forEveryFormat() : plain;
  }

  /** Lets analyses skip the work for all other columns, whose values must then be ignored. */
  public Mill needingOnly(Collection<? extends Column<?>> columns) {
    needed = columns::contains;
    return this;
  }

  /**
   * Every option that a pass, an analysis, an audit rule, {@code --verify} or a writer declares.
   */
  public static List<Option<?>> declaredOptions() {
    return Stream.of(
            Passes.all().stream().flatMap(pass -> pass.info().options().stream()),
            Analyses.all().stream().flatMap(analysis -> analysis.options().stream()),
            Verification.OPTIONS.stream(),
            FormContest.OPTIONS.stream(),
            Stream.<Option<?>>of(Islands.OPTION))
        .flatMap(options -> options)
        .distinct()
        .toList();
  }

  /**
   * Emits the rows of a file that a listing found. Whatever is wrong with it becomes an {@code
   * errors} row, unless neither its name nor its content suggests a graph: then it is skipped.
   *
   * @throws IOException if storage failed; trying again may succeed
   */
  public Outcome process(ModelSource source, Endpoints endpoints, RowSink sink) throws IOException {
    return process(source, endpoints, null, sink);
  }

  /** As above, with the requests to verify this file on. */
  public Outcome process(
      ModelSource source, Endpoints endpoints, @Nullable Samples samples, RowSink sink)
      throws IOException {
    return process(source, new ModelUse(endpoints, samples, null), null, sink);
  }

  /** As above. If the unmatched row may be meant for this file, it is not rewritten. */
  public Outcome process(
      ModelSource source, ModelUse usage, @Nullable UnmatchedRow unmatched, RowSink sink)
      throws IOException {
    List<GraphException> faults = new ArrayList<>();
    try {
      Reading reading = read(source);
      if (reading.skippedKind() == null) {
        return process(source, reading, usage, unmatched, sink, faults);
      }
      if (reading.unread() != null) {
        reportUnread(source.path(), source.size(), reading.unread(), sink);
      }
      return Outcome.skipped(reading.skippedKind());
    } catch (GraphException fault) {
      faults.add(fault);
      refuse(source.path(), source.size(), fault, sink);
      return Outcome.failed(faults);
    }
  }

  /** Emits the rows of a file that could not be read, by this mill or by whoever feeds it. */
  public void refuse(String path, long bytes, GraphException fault, RowSink sink) {
    sink.add(ErrorRow.ERRORS, ErrorRow.ofFile(path, fault));
    leaveUnread(path, bytes, sink, rows -> Findings.ofFault(fault, options, rows));
  }

  /** Emits the rows of a file that is never opened, such as a pipe or an archive in an archive. */
  public void passOver(String path, RowSink sink) {
    boolean named = Formats.promisesGraph(path) || Formats.layeredByName(path) != null;
    String what = named ? "no regular file" : UnreadFormats.byName(path);
    if (what != null && !FileHead.fileNameOf(path).startsWith("._") && Skips.byPath(path) == null) {
      reportUnread(path, 0, new Reading.Unread(what, named), sink);
    }
  }

  private void reportUnread(String path, long bytes, Reading.Unread unread, RowSink sink) {
    Severity severity = unread.damaged() ? Severity.ERROR : Severity.WARNING;
    String why = "The file was not read: it is " + unread.what();
    leaveUnread(path, bytes, sink, rows -> Findings.notAudited(severity, why, options, rows));
  }

  private void leaveUnread(String path, long bytes, RowSink sink, Consumer<Rows> findings) {
    if (filled.contains(FindingRow.FINDINGS)) {
      ModelVerdict verdict = new ModelVerdict(sink, tables, options);
      findings.accept(new Rows(verdict, filled, needed, new GraphId(path, 0), fault -> {}));
      verdict.close(path, ModelRow.UNREAD, bytes);
    }
  }

  private Reading read(ModelSource source) throws IOException {
    try {
      return reader.read(source);
    } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
      throw Faults.of(e);
    }
  }

  /**
   * As {@link #process}, for a file that the user says is a graph.
   *
   * @throws GraphException if it is none, whatever its name
   */
  public Outcome processGraphs(ModelSource source, Endpoints endpoints, RowSink sink)
      throws IOException {
    return processGraphs(source, endpoints, null, sink);
  }

  /** As above, with the requests to verify this file on. */
  public Outcome processGraphs(
      ModelSource source, Endpoints endpoints, @Nullable Samples samples, RowSink sink)
      throws IOException {
    Reading reading;
    try {
      reading = reader.readModel(source);
    } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
      throw Faults.of(e);
    }
    return process(
        source, reading, new ModelUse(endpoints, samples, null), null, sink, new ArrayList<>());
  }

  private Outcome process(
      ModelSource source,
      Reading reading,
      ModelUse usage,
      @Nullable UnmatchedRow unmatched,
      RowSink sink,
      List<GraphException> faults)
      throws IOException {
    ModelVerdict verdict = new ModelVerdict(sink, tables, options);
    IntFunction<Rows> rowsOfGraph =
        index -> new Rows(verdict, filled, needed, new GraphId(source.path(), index), faults::add);
    try {
      Reading.Layered layered = reading.layered();
      if (layered != null) {
        LayeredSubject subject =
            new LayeredSubject(source, layered.stored(), layered.model(), options);
        analyse((analysis, rows) -> analysis.run(subject, rows), rowsOfGraph.apply(0));
        verdict.close(source.path(), layered.model().format, source.size());
        return new Outcome(0, null, faults, null, List.of(), null);
      }
      ModelFile file = requireNonNull(reading.file());
      for (int index = 0; index < file.graphs().size(); index++) {
        Subject subject =
            new Subject(source, file, file.graphs().get(index), usage.endpoints(), options);
        analyse((analysis, rows) -> analysis.run(subject, rows), rowsOfGraph.apply(index));
        String gap = subject.model().gap();
        if (gap != null && filled.contains(FindingRow.FINDINGS)) {
          Findings.notAudited(
              Severity.WARNING,
              "The MLIR module was not read in full. " + gap,
              options,
              rowsOfGraph.apply(index));
        }
      }
      Optimizer.Result result = Optimizer.Result.NONE;
      if (keeper != null && unmatched != null && unmatched.mayBeFor(file) && !source.isAsset()) {
        rowsOfGraph.apply(0).error(unmatched.fault());
        result =
            keeper.rewrite(
                source,
                file,
                new ModelUse(unmatched.endpoints(), usage.samples(), null),
                rowsOfGraph);
      } else if (optimizer != null) {
        result = optimizer.rewrite(source, file, usage, rowsOfGraph);
      }
      verdict.close(source.path(), file.formatName(), source.size());
      return new Outcome(
          file.graphs().size(),
          null,
          faults,
          result.file(),
          result.rewrites(),
          result.storedSha256());
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    }
  }

  private void analyse(BiConsumer<Analysis, Rows> run, Rows rows) {
    Set<String> reported = new HashSet<>();
    for (Analysis analysis : analyses) {
      try {
        run.accept(analysis, rows);
      } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
        GraphException fault = Faults.of(e);
        if (analysis instanceof Findings) {
          Findings.notAudited(
              Severity.ERROR, "The audit stopped: " + fault.detail(), options, rows);
        }
        if (reported.add(fault.getMessage())) {
          rows.error(fault);
        }
      }
    }
  }
}
