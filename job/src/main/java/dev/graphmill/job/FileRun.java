package dev.graphmill.job;

import static java.util.Objects.requireNonNull;

import dev.graphmill.engine.Mill;
import dev.graphmill.engine.ModelUse;
import dev.graphmill.engine.Outcome;
import dev.graphmill.engine.UnmatchedRow;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.NewCheckpoint;
import dev.graphmill.limits.Deadline;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.FileRow;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.RowSink;
import dev.graphmill.storage.FolderState;
import dev.graphmill.storage.ListedFile;
import dev.graphmill.storage.Member;
import dev.graphmill.storage.MemberWalk;
import dev.graphmill.tables.rewrites.OptimizedRow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Processes one listed file, which may be an archive of many models. Whatever is wrong with the
 * file ends as an error row; only a store that is down, or a warehouse that cannot be written,
 * fails the task.
 */
final class FileRun implements MemberWalk.Visitor {
  /** Faults that may not happen again, so an incremental run reads the file again. */
  private static final Set<ErrorCode> TRANSIENT =
      EnumSet.of(
          ErrorCode.UNREADABLE,
          ErrorCode.LINK_LOOP,
          ErrorCode.BAD_CONTAINER,
          ErrorCode.TIME_LIMIT,
          ErrorCode.MEMORY_LIMIT,
          ErrorCode.MANIFEST_UNMATCHED,
          ErrorCode.INTERNAL);

  private final TaskEnvironment environment;
  private final Mill mill;
  private final MemoryBudget budget;
  private final ListedFile file;
  private final RowSink sink;
  private final String optimizedFile;
  private final Set<String> consulted = new HashSet<>();
  private final Set<String> unmetEndpoints;

  private @Nullable String stamp;
  private @Nullable UnmatchedRow unmatched;

  /** The rows of the member that storage failed on, if it did. */
  private @Nullable MemberRows interrupted;

  FileRun(
      TaskEnvironment environment, Mill mill, ListedFile file, RowSink sink, String optimizedFile) {
    this.environment = environment;
    this.mill = mill;
    this.budget = new MemoryBudget(environment.perFile());
    this.file = file;
    this.sink = sink;
    this.optimizedFile = optimizedFile;

    this.unmetEndpoints = new TreeSet<>(environment.callersInside(file.location()).keySet());
  }

  void run() throws IOException {
    String relative = environment.opener().selection().relative(file.location());
    unmatched = environment.unmatched() != null ? environment.unmatched() : unmatchedInside();
    try (MemberWalk walk = new MemberWalk(environment.opener(), environment.probes(), file, this)) {
      walk.finish();
    }
    if (!file.isWholeOrFirstSlice()) {
      return;
    }
    for (String path : List.copyOf(unmetEndpoints)) {
      String detail = "The manifest names this entry, which was not found";
      visit(
          Member.faulty(path, relative, new GraphException(ErrorCode.MANIFEST_UNMATCHED, detail)));
    }
  }

  /** A row that names no entry of this container. That must be known before any is rewritten. */
  private @Nullable UnmatchedRow unmatchedInside() throws IOException {
    if (unmetEndpoints.isEmpty() || environment.perFile().plan().pipeline() == null) {
      return null;
    }
    Set<String> left = new TreeSet<>(unmetEndpoints);
    ListedFile whole = new ListedFile(file.entry(), null, file.fault());
    try (MemberWalk walk =
        new MemberWalk(
            environment.opener(),
            environment.probes(),
            whole,
            member -> left.remove(environment.manifestPathOf(member.path())))) {
      walk.finish();
    }
    return left.stream()
        .findFirst()
        .map(path -> new UnmatchedRow(path, environment.endpointsOf(path)))
        .orElse(null);
  }

  /** Continues the rows of an interrupted member, or ends them if it has been given up. */
  private MemberRows rowsFor(Member member) {
    if (interrupted != null && member.source() != null) {
      interrupted.startOver();
      return interrupted;
    }
    if (interrupted != null) {
      interrupted.giveUp();
    }
    return new MemberRows(member, environment.perFile().waivers(), sink);
  }

  @Override
  public void passBy(Member member) {
    unmetEndpoints.remove(environment.manifestPathOf(member.path()));
  }

  @Override
  public void visit(Member member) throws IOException {
    MemberRows rows = rowsFor(member);
    interrupted = rows;
    ModelSource source = member.source();
    String folderState = folderStateOf(member);
    Outcome outcome = outcomeOf(member, rows);
    rows.add(
        FileRow.FILES,
        new FileRow(
            member.path(),
            member.relativePath(),
            file.location(),
            source == null ? 0 : source.size(),
            outcome.skippedKind(),
            TRANSIENT.stream().anyMatch(outcome::hasFault) ? null : stamp(),
            folderState,
            outcome.storedSha256() == null ? null : optimizedFile,
            outcome.storedSha256()));
    ModelFile rewritten = outcome.rewritten();
    try (NewCheckpoint weights = rewritten == null ? null : rewritten.newCheckpoint()) {
      rows.release();
      if (weights != null && outcome.storedSha256() != null) {
        rows.writeWeights(weights);
      }
    }
    interrupted = null;
    passBy(member);
  }

  private @Nullable String folderStateOf(Member member) throws IOException {
    if (!member.path().equals(file.location())) {
      return FolderState.ofContainer(file.entry());
    }
    String listed = file.folderState();
    return listed != null
            && member.source() != null
            && environment.perFile().plan().tables().contains(OptimizedRow.OPTIMIZED)
        ? FolderState.withContents(environment.opener().storage(), file.location(), listed)
        : listed;
  }

  /** All the members of an archive have the same. */
  private String stamp() throws IOException {
    if (stamp == null) {
      stamp = environment.stamp(file, consulted);
    }
    return stamp;
  }

  /** What lies in an archive changes only with it, so only a plain file's folder is watched. */
  private ModelSource watched(ModelSource source) {
    return source.path().equals(file.location()) ? new WatchedSource(source, consulted) : source;
  }

  private Outcome outcomeOf(Member member, MemberRows rows) throws IOException {
    if (member.fault() != null) {
      return fail(member, member.fault(), rows);
    }
    try {
      if (member.source() == null) {
        mill.passOver(member.path(), rows);
        return Outcome.skipped(member.skipped());
      }
      return process(watched(member.source()), rows);
    } catch (GraphException fault) {
      return fail(member, fault, rows);
    }
  }

  private Outcome fail(Member member, GraphException fault, MemberRows rows) {
    mill.refuse(member.path(), member.source() == null ? 0 : member.source().size(), fault, rows);
    return Outcome.failed(List.of(fault));
  }

  /** Runs the mill within the limits on time and memory. */
  private Outcome process(ModelSource source, MemberRows rows) throws IOException {
    PerFileSettings perFile = environment.perFile();
    Endpoints endpoints = environment.endpointsOf(source.path());
    MemoryBudget.Step<Outcome> step =
        admitted -> {
          try (Deadline unused = Deadline.after(perFile.timeLimit())) {
            return mill.process(
                admitted,
                new ModelUse(
                    endpoints,
                    environment.samplesOf(source.path()),
                    environment.requestsPerSecondOf(source.path())),
                environment.hasRow(source.path()) ? null : unmatched,
                rows);
          }
        };
    try {
      Outcome outcome = budget.run(source, false, step);
      if (outcome.hasFault(ErrorCode.MEMORY_LIMIT) && rows.isAllHeld()) {
        // File size only estimates the memory needed, so try once more with no other graph loaded.
        rows.startOver();
        outcome = budget.run(source, true, step);
      }
      return outcome;
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    } catch (GraphException | MemberRows.WriteFailure e) {
      throw e;
    } catch (RuntimeException | StackOverflowError e) {
      throw new GraphException(ErrorCode.INTERNAL, e.toString(), e);
    }
  }
}
