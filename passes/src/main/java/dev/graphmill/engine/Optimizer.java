package dev.graphmill.engine;

import dev.graphmill.audit.rules.TargetOps;
import dev.graphmill.facts.protect.Protection;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Verifier;
import dev.graphmill.io.FileBytes;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.io.formats.SavedModelFormat;
import dev.graphmill.io.mlir.MlirModule;
import dev.graphmill.options.Options;
import dev.graphmill.passes.freeze.FreezeVariables;
import dev.graphmill.passes.freeze.PlaceWeights;
import dev.graphmill.passes.mend.Mend;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.driver.PassManager;
import dev.graphmill.rewrite.driver.Stage;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.tables.Rows;
import dev.graphmill.tables.rewrites.BenefitRow;
import dev.graphmill.tables.rewrites.OptimizedRow;
import dev.graphmill.tables.rewrites.PassNoteRow;
import dev.graphmill.tables.rewrites.RewriteRow;
import dev.graphmill.tables.rewrites.RewriteRow.Status;
import dev.graphmill.wire.Span;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Runs the passes over a file's graphs. If anything goes wrong with a graph, its original is kept.
 */
final class Optimizer {
  /** The parts of an {@link Outcome} that come from rewriting. */
  record Result(
      @Nullable ModelFile file, List<RewriteRow> rewrites, @Nullable String storedSha256) {
    static final Result NONE = new Result(null, List.of(), null);
  }

  private final @Nullable Compression compression;
  private final boolean freezes;
  private final @Nullable Predicate<String> targetOps;
  private final PassManager manager;
  private final Options options;
  private final List<Pattern> keep;
  private final @Nullable Verification verification;

  Optimizer(List<Stage> stages, MillPlan plan) {
    this.manager = new PassManager(stages);
    this.options = plan.options();
    this.keep = plan.keep();
    OptionalDouble budget = Compression.budgetOf(plan.requiringWhatItNeeds().pipeline(), options);
    this.compression =
        budget.isEmpty()
            ? null
            : new Compression(
                budget.getAsDouble(),
                options,
                new Verification(manager.passes(), options, this::onlyMended));
    this.freezes = manager.passes().stream().anyMatch(FreezeVariables.class::isInstance);
    this.targetOps = TargetOps.chosenIn(options);
    this.verification =
        plan.verify() ? new Verification(manager.passes(), options, this::onlyMended) : null;
  }

  /** Rewrites each graph of the file, and fills the tables about rewriting. */
  Result rewrite(ModelSource source, ModelFile file, ModelUse usage, IntFunction<Rows> rowsOfGraph)
      throws IOException {
    boolean rewritable = file.isRewritable() && !source.isAsset();
    List<RewriteResult> rewrites = new ArrayList<>();
    boolean sharesCheckpoint = rewritable && sharesCheckpoint(source, file);
    boolean anyServed = file.graphs().stream().anyMatch(Optimizer::isTaggedForServing);
    for (ModelGraph model : file.graphs()) {
      boolean served = !anyServed || isTaggedForServing(model);
      noteGap(model, rowsOfGraph.apply(rewrites.size()));
      rewrites.add(
          rewritable && model.gap() == null
              ? rewrite(
                  model,
                  new Verification.Case(source, usage, served, rowsOfGraph.apply(rewrites.size())),
                  sharesCheckpoint)
              : new RewriteResult(
                  model, Status.NOT_REWRITABLE, Protection.Basis.GUESSED, List.of()));
    }
    ModelFile result = file.withGraphs(rewrites.stream().map(RewriteResult::result).toList());
    Rows first = rowsOfGraph.apply(0);
    String storedSha256 = null;
    FolderBytes folderBytes = null;
    if (rewritable) {
      FileBytes content;
      try {
        content = result.encodeInPieces();
      } catch (RuntimeException | OutOfMemoryError e) {
        first.error(Faults.of(e));
        rewrites.replaceAll(
            one ->
                new RewriteResult(one.result().original(), Status.FAILED, one.basis(), List.of()));
        result = file.withGraphs(rewrites.stream().map(RewriteResult::result).toList());
        content = FileBytes.of(file.stored());
      }
      folderBytes = FolderBytes.of(source, result, content);
      if (first.wants(OptimizedRow.OPTIMIZED)) {
        writeParts(content, first);
        storedSha256 = result.isEdited() ? content.sha256() : file.sha256();
      }
    }
    List<RewriteRow> summaries = new ArrayList<>();
    for (int index = 0; index < rewrites.size(); index++) {
      summaries.add(
          rewrites.get(index).write(rowsOfGraph.apply(index), index == 0 ? folderBytes : null));
    }
    return new Result(rewritable ? result : null, summaries, storedSha256);
  }

  private static void noteGap(ModelGraph model, Rows rows) {
    String gap = model.gap();
    if (gap != null) {
      rows.add(
          PassNoteRow.PASS_NOTES,
          new PassNoteRow(rows.graph(), "", "", "", Status.NOT_REWRITABLE.label(), gap));
    }
  }

  /**
   * Whether another graph, in the file or beside it, loads from the checkpoint that freezing would
   * replace.
   */
  private boolean sharesCheckpoint(ModelSource source, ModelFile file) throws IOException {
    return file.graphs().size() > 1
        || (freezes
            && SavedModelFormat.holds(file)
            && source.folder().files(SavedModelFormat::isGraphFile, name -> false).size() > 1);
  }

  static boolean isTaggedForServing(ModelGraph model) {
    return model.meta() != null && model.meta().tags().contains("serve");
  }

  private RewriteResult rewrite(
      ModelGraph model, Verification.Case around, boolean sharesCheckpoint) {
    Rows rows = around.rows();
    Protection.Basis basis = Protection.Basis.GUESSED;
    Status onFault = Status.INVALID;
    try {
      basis = Protection.basisOf(model, around.usage().endpoints());
      if (manager.passes().isEmpty()) {
        return new RewriteResult(model, Status.UNCHANGED, basis, List.of());
      }
      Verifier.verify(model.graph());
      onFault = Status.REFUSED;
      refuseRecursion(model.graph());
      if (model.mlir() != null) {
        MlirModule.requireWritable(model.graph());
      }
      onFault = Status.FAILED;
      UnaryOperator<RewriteResult> check =
          rewrite -> verification == null ? rewrite : verification.check(rewrite, around);
      RewriteResult verified =
          compression == null
              ? check.apply(runPasses(model, around, sharesCheckpoint, options))
              : compression.smallestWithinBudget(
                  around,
                  chosen -> runPasses(model.original(), around, sharesCheckpoint, chosen),
                  check);
      if (verification == null || !rows.wants(BenefitRow.BENEFITS)) {
        return verified;
      }
      // Each further form of a compressed model would need its own search for a storage.
      return new FormContest(verification, around, options)
          .choose(
              verified,
              compression == null ? Form.worthTrying(verified.stats(), options) : List.of(),
              chosen -> runPasses(model.original(), around, sharesCheckpoint, chosen));
    } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
      rows.error(Faults.of(e));
      return new RewriteResult(
          model.isEdited() ? model.original() : model, onFault, basis, List.of());
    }
  }

  private RewriteResult runPasses(
      ModelGraph model, Verification.Case around, boolean sharesCheckpoint, Options chosen) {
    Function<ModelGraph, GraphRewriter> rewriter =
        graph -> rewriterOf(graph, around, sharesCheckpoint, chosen);
    PassManager.Report report =
        manager.run(rewriter.apply(model), () -> rewriter.apply(model.original()));
    if (!report.settled()) {
      around
          .rows()
          .error(new GraphException(ErrorCode.NO_FIXED_POINT, "The passes did not settle"));
    }
    if (isNoBetter(report)) {
      return new RewriteResult(
          model.original(),
          Status.UNCHANGED,
          Protection.basisOf(model, around.usage().endpoints()),
          List.of());
    }
    Status status = report.result().isEdited() ? Status.OPTIMIZED : Status.UNCHANGED;
    return new RewriteResult(
        report.result(),
        status,
        Protection.basisOf(model, around.usage().endpoints()),
        report.stats());
  }

  private static boolean isNoBetter(PassManager.Report report) {
    ModelGraph result = report.result();
    if (result.meta() == null) {
      // Such as a library that nothing calls. A file with no node would be no model.
      return result.graph().nodeCount() == 0;
    }
    return PlaceWeights.onlyPutBack(report.stats())
        && result.graph().opCounts().equals(result.original().graph().opCounts());
  }

  private ModelGraph onlyMended(ModelGraph model, Verification.Case around) {
    List<Stage> mends =
        manager.passes().stream().filter(Mend.class::isInstance).map(Stage::once).toList();
    Supplier<GraphRewriter> fresh = () -> rewriterOf(model.original(), around, false, options);
    return new PassManager(mends).run(fresh.get(), fresh).result();
  }

  private GraphRewriter rewriterOf(
      ModelGraph graph, Verification.Case around, boolean sharesCheckpoint, Options chosen) {
    // Verifying also records which bodies are sound, which a graph that was read again lacks.
    Verifier.verify(graph.graph());
    GraphRewriter fresh =
        new GraphRewriter(graph, around.usage().endpoints(), keep, around.source().folder(), chosen)
            .restoringFrom(Checkpoint.prefixOf(around.source().path()), sharesCheckpoint);
    if (targetOps != null) {
      fresh.allowOnly(targetOps);
    }
    return fresh;
  }

  private static void refuseRecursion(Graph graph) {
    Set<GraphFunction> recursive = CallGraph.of(graph).leadingToRecursion();
    if (!recursive.isEmpty()) {
      throw new GraphException(
          ErrorCode.RECURSIVE_FUNCTION,
          "The function " + recursive.iterator().next().name() + " leads to a recursive call");
    }
  }

  private static void writeParts(FileBytes file, Rows rows) {
    int part = 0;
    for (Span content : file.pieces()) {
      for (long start = content.start(); start < content.end(); start += OptimizedRow.PART_BYTES) {
        int length = (int) Math.min(OptimizedRow.PART_BYTES, content.end() - start);
        rows.add(
            OptimizedRow.OPTIMIZED,
            new OptimizedRow(
                rows.graph(), part++, ByteBuffer.wrap(content.data(), (int) start, length)));
      }
    }
  }
}
