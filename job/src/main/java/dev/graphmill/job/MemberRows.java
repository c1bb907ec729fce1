package dev.graphmill.job;

import dev.graphmill.schemas.AuditTables;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.RewriteTables;
import dev.graphmill.schemas.RowSink;
import dev.graphmill.schemas.ScanTables;
import dev.graphmill.schemas.Table;
import dev.graphmill.storage.Member;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds one model's rows back until it is done, so that a second attempt adds none twice. Waived
 * findings stop here.
 */
final class MemberRows implements RowSink {
  /** Past this many, rows go straight on: a model of a million nodes has millions of them. */
  private static final int MOST_HELD = 200_000;

  /** Faults of the moment or of the machine, which an incremental run must not repeat unseen. */
  private static final Set<String> PASSING =
      Stream.of(
              ErrorCode.UNREADABLE,
              ErrorCode.LINK_LOOP,
              ErrorCode.BAD_CONTAINER,
              ErrorCode.TIME_LIMIT,
              ErrorCode.MEMORY_LIMIT,
              ErrorCode.MANIFEST_UNMATCHED,
              ErrorCode.INTERNAL)
          .map(ErrorCode::name)
          .collect(Collectors.toUnmodifiableSet());

  private static final int CODE = ScanTables.ERRORS.indexOf("code");

  /** A fault that is not the model's, and must fail the task. */
  static final class WriteFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    WriteFailure(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  private record Held(Table table, @Nullable Object[] row) {}

  private final Member member;
  private final List<Waiver> waivers;
  private final RowSink sink;
  private final List<Held> held = new ArrayList<>();
  private boolean released;
  private boolean optimized;
  private boolean passingFault;
  private @Nullable WriteFailure failure;

  MemberRows(Member member, List<Waiver> waivers, RowSink sink) {
    this.member = member;
    this.waivers = waivers;
    this.sink = sink;
  }

  @Override
  public void add(Table table, @Nullable Object[] row) {
    if (!waivers.isEmpty() && isWaived(table, row)) {
      return;
    }
    optimized |= table == RewriteTables.OPTIMIZED;
    passingFault |= table == ScanTables.ERRORS && PASSING.contains(row[CODE]);
    held.add(new Held(table, row));
    if (held.size() > MOST_HELD) {
      release();
    }
  }

  private boolean isWaived(Table table, @Nullable Object[] row) {
    return table == AuditTables.FINDINGS
        && waivers.stream().anyMatch(waiver -> waiver.covers(row[table.indexOf("rule")], member));
  }

  /** Forgets the rows so far. If some are already written, only a new task attempt can. */
  void startOver() {
    if (released) {
      throw new WriteFailure(
          "Reading " + member.path() + " failed after some of its rows were written", null);
    }
    held.clear();
    optimized = false;
    passingFault = false;
  }

  void release() {
    released = true;
    RowSink out = direct();
    held.forEach(next -> out.add(next.table(), next.row()));
    held.clear();
  }

  /**
   * The way to the writer. A failure is kept, in case the mill took it for a fault of the graph.
   */
  RowSink direct() {
    return (table, row) -> {
      if (failure == null) {
        try {
          sink.add(table, row);
          return;
        } catch (RuntimeException | OutOfMemoryError e) {
          failure = new WriteFailure("Could not write the table " + table, e);
        }
      }
      throw failure;
    };
  }

  /** Whether memory ran out while a second attempt is still possible. */
  boolean ranOutOfMemory() {
    return !released
        && passingFault
        && held.stream()
            .anyMatch(
                next ->
                    next.table() == ScanTables.ERRORS
                        && ErrorCode.MEMORY_LIMIT.name().equals(next.row()[CODE]));
  }

  boolean hasOptimized() {
    return optimized;
  }

  boolean mayDifferNextTime() {
    return passingFault;
  }
}
