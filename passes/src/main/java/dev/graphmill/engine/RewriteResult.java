package dev.graphmill.engine;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.graph.Graph;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.rewrite.PassStats;
import dev.graphmill.tables.Rows;
import dev.graphmill.tables.rewrites.DeclinedRow;
import dev.graphmill.tables.rewrites.PassNoteRow;
import dev.graphmill.tables.rewrites.PassStatsRow;
import dev.graphmill.tables.rewrites.RewriteRow;
import dev.graphmill.tables.rewrites.RewriteRow.Status;
import dev.graphmill.tables.rewrites.RewriteRow.Verified;
import dev.graphmill.tables.scan.OpCounts;
import dev.graphmill.verify.Verdict;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * What the passes made of one graph.
 *
 * @param result the graph to write: the original, unless the status is {@code OPTIMIZED}
 */
record RewriteResult(
    ModelGraph result,
    Status status,
    Protection.Basis basis,
    List<PassStats> stats,
    Verdict verdict,
    @Nullable String verifyInputs) {
  private static final Verdict NOT_ASKED = new Verdict(Verdict.Outcome.NOT_RUN, null, null);

  RewriteResult(ModelGraph result, Status status, Protection.Basis basis, List<PassStats> stats) {
    this(result, status, basis, stats, NOT_ASKED, null);
  }

  /**
   * Adds the verdict of {@code --verify}. If the answers differed, the original graph replaces the
   * result.
   */
  RewriteResult judged(Verdict found, @Nullable String inputs) {
    RewriteResult judged = new RewriteResult(result, status, basis, stats, found, inputs);
    return found.outcome() == Verdict.Outcome.DIFFERENT ? judged.givenUp(Status.MISMATCH) : judged;
  }

  /** Frees the temporary file with the result's weights, if it is not going to be written. */
  void discard() {
    MetaGraph meta = result.meta();
    IOUtils.closeQuietly(meta == null ? null : meta.newCheckpoint());
  }

  /** The original graph in place of the result. */
  RewriteResult givenUp(Status why) {
    discard();
    return new RewriteResult(result.original(), why, basis, stats, verdict, verifyInputs);
  }

  /**
   * Writes this graph's rows in the tables about rewriting, and returns the one in {@code
   * rewrites}.
   */
  RewriteRow write(Rows rows, @Nullable FolderBytes folderBytes) {
    Graph graph = result.graph();
    RewriteRow summary =
        new RewriteRow(
            rows.graph(),
            status,
            graph.storedCounts().nodes() + graph.storedCounts().functionNodes(),
            graph.nodeCount(),
            graph.stored().length(),
            graph.serialize().size(),
            basis,
            verified(),
            verdict.reason(),
            verifyInputs,
            verdict.maxError(),
            folderBytes == null ? null : folderBytes.before(),
            folderBytes == null ? null : folderBytes.after());
    rows.add(RewriteRow.REWRITES, summary);
    OpCounts.write(graph, RewriteRow.OP_COUNTS_AFTER, rows);
    stats.forEach(pass -> write(pass, rows));
    return summary;
  }

  private Verified verified() {
    return switch (verdict.outcome()) {
      case EQUAL -> Verified.EQUAL;
      case MENDED -> Verified.MENDED;
      case DIFFERENT -> Verified.DIFFERENT;
      case NOT_RUN, ORIGINAL_FAILS, BAD_SAMPLE -> Verified.NOT_RUN;
    };
  }

  private static void write(PassStats pass, Rows rows) {
    StringJoiner reasons = new StringJoiner(",");
    long declined = 0;
    for (Map.Entry<String, Long> reason : pass.declined().entrySet()) {
      reasons.add(reason.getKey() + "=" + reason.getValue());
      declined += reason.getValue();
    }
    rows.add(
        PassStatsRow.PASS_STATS,
        new PassStatsRow(
            rows.graph(),
            pass.pass(),
            pass.changes(),
            pass.nanos(),
            pass.runs(),
            pass.nodesRemoved(),
            declined,
            declined == 0 ? null : reasons.toString(),
            pass.visits(),
            pass.factsBuilt(),
            pass.replays()));
    if (rows.wants(DeclinedRow.DECLINED)) {
      for (PassStats.Declined one : pass.declinedNodes()) {
        rows.add(
            DeclinedRow.DECLINED,
            new DeclinedRow(
                rows.graph(), pass.pass(), one.function(), one.node(), one.op(), one.reason()));
      }
    }
    for (PassStats.Note note : pass.notes()) {
      rows.add(
          PassNoteRow.PASS_NOTES,
          new PassNoteRow(
              rows.graph(), pass.pass(), note.function(), note.node(), note.key(), note.value()));
    }
  }
}
