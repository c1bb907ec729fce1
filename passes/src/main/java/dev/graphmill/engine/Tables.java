package dev.graphmill.engine;

import dev.graphmill.audit.FindingRow;
import dev.graphmill.audit.ModelRow;
import dev.graphmill.audit.WaivedFindingRow;
import dev.graphmill.audit.rules.OpFacts;
import dev.graphmill.schemas.ErrorRow;
import dev.graphmill.schemas.FileRow;
import dev.graphmill.schemas.Table;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.tables.drift.StructureAnalysis;
import dev.graphmill.tables.drift.WeightAnalysis;
import dev.graphmill.tables.models.LayerAnalysis;
import dev.graphmill.tables.models.TensorAnalysis;
import dev.graphmill.tables.rewrites.BenefitRow;
import dev.graphmill.tables.rewrites.DeclinedRow;
import dev.graphmill.tables.rewrites.FormRow;
import dev.graphmill.tables.rewrites.OptimizedRow;
import dev.graphmill.tables.rewrites.OptimizedWeightRow;
import dev.graphmill.tables.rewrites.PassNoteRow;
import dev.graphmill.tables.rewrites.PassStatsRow;
import dev.graphmill.tables.rewrites.RewriteRow;
import dev.graphmill.tables.scan.GraphSummary;
import dev.graphmill.tables.scan.OpCounts;
import dev.graphmill.tables.scan.Signatures;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Every table, in the order of docs/tables.md. Those of an analysis come from {@link Analyses}. */
public final class Tables {
  /** Written by every run. */
  public static final List<Table<?>> ALWAYS =
      List.of(
          GraphSummary.GRAPHS,
          OpCounts.OP_COUNTS,
          Signatures.SIGNATURES,
          ErrorRow.ERRORS,
          FileRow.FILES);

  /** Written by {@code optimize}. */
  public static final List<Table<?>> REWRITING =
      List.of(
          RewriteRow.REWRITES,
          RewriteRow.OP_COUNTS_AFTER,
          PassStatsRow.PASS_STATS,
          PassNoteRow.PASS_NOTES,
          OptimizedRow.OPTIMIZED,
          OptimizedWeightRow.OPTIMIZED_WEIGHTS);

  /** The rewritten models themselves. An incremental run points to these rows, and copies none. */
  public static final List<Table<?>> MODEL_BYTES =
      List.of(OptimizedRow.OPTIMIZED, OptimizedWeightRow.OPTIMIZED_WEIGHTS);

  /** Written by {@code audit}. */
  public static final List<Table<?>> AUDITING =
      List.of(
          FindingRow.FINDINGS,
          WaivedFindingRow.WAIVED_FINDINGS,
          ModelRow.MODELS,
          LayerAnalysis.LAYERS,
          TensorAnalysis.TENSORS,
          OpFacts.OPS,
          StructureAnalysis.STRUCTURES,
          WeightAnalysis.WEIGHTS);

  /** Keras and TFLite files are read only if one of these is asked for. */
  private static final List<Table<?>> OF_EVERY_FORMAT =
      List.of(FindingRow.FINDINGS, ModelRow.MODELS, LayerAnalysis.LAYERS, TensorAnalysis.TENSORS);

  private static final List<Table<?>> OF_ANALYSES =
      Analyses.all().stream().flatMap(analysis -> analysis.tables().stream()).toList();

  /** Written when {@code --with} names them. */
  public static final List<Table<?>> OPTIONAL =
      Stream.<List<Table<?>>>of(AUDITING, OF_ANALYSES, List.of(DeclinedRow.DECLINED))
          .flatMap(List::stream)
          .distinct()
          .filter(table -> !ALWAYS.contains(table))
          .toList();

  /** The tables of {@code --measure}. */
  public static final List<Table<?>> MEASURING = List.of(BenefitRow.BENEFITS, FormRow.FORMS);

  private static final List<Table<?>> ALL =
      Stream.of(ALWAYS, REWRITING, MEASURING, OPTIONAL).flatMap(List::stream).toList();

  private Tables() {}

  public static List<Table<?>> all() {
    return ALL;
  }

  /** Whether a job with these tables reads more than graphs, and trusts no file's name. */
  public static boolean needEveryFormat(Collection<Table<?>> tables) {
    return !Collections.disjoint(tables, OF_EVERY_FORMAT);
  }

  /** Whether reading one file is enough to fill the table, with no job and no passes. */
  public static boolean isAnalysis(Table<?> table) {
    return table == ErrorRow.ERRORS || OF_ANALYSES.contains(table);
  }

  /** Throws a {@link UsageException} if there is no such table. */
  public static Table<?> named(String name) {
    for (Table<?> table : ALL) {
      if (table.name().equals(name)) {
        return table;
      }
    }
    throw new UsageException("There is no table '" + name + "'. The tables are " + ALL + ".");
  }
}
