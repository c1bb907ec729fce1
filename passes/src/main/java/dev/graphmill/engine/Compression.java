package dev.graphmill.engine;

import dev.graphmill.options.Option;
import dev.graphmill.options.Options;
import dev.graphmill.passes.quantize.QuantizeWeights;
import dev.graphmill.rewrite.PassStats;
import dev.graphmill.tables.rewrites.PassNoteRow;
import dev.graphmill.verify.Verdict;
import java.util.EnumSet;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Holds compressed weights to a bound on the error of the model's answers, as TensorFlow gives
 * them.
 */
final class Compression {
  static final String PRESET = "compress";

  static final Option<OptionalDouble> MAX_ERROR =
      Option.of(
          "compress.max-error",
          "0.02",
          "off|\\d*\\.?\\d+(e-?\\d{1,2})?",
          "off, or a number such as 0.02",
          "`compress` stores each model's weights in the smallest form with which no output moves by more than this share of its largest value. `off` checks nothing.",
          text ->
              text.equals("off")
                  ? OptionalDouble.empty()
                  : OptionalDouble.of(Double.parseDouble(text)));

  private static final String QUANTIZE = new QuantizeWeights().info().name();

  private final double budget;
  private final Options options;
  private final Verification judge;

  Compression(double budget, Options options, Verification judge) {
    this.budget = budget;
    this.options = options;
    this.judge = judge;
  }

  /**
   * The preset has a budget unless the user lifts it. The pass by its own name has one if it is
   * given.
   */
  static OptionalDouble budgetOf(@Nullable Pipeline pipeline, Options options) {
    boolean applies =
        pipeline != null
            && (pipeline.names().contains(PRESET)
                || (pipeline.names().contains(QUANTIZE)
                    && options.given().containsKey(MAX_ERROR.key())));
    return applies ? options.get(MAX_ERROR) : OptionalDouble.empty();
  }

  /**
   * Tries each way to store the weights, the smallest first. A model that cannot be run keeps them
   * whole.
   *
   * @param rewriter runs the passes on the original, with the options that it is given
   * @param uncompressed what else is to happen to a rewrite that compresses nothing
   */
  RewriteResult smallestWithinBudget(
      Verification.Case model,
      Function<Options, RewriteResult> rewriter,
      UnaryOperator<RewriteResult> uncompressed) {
    String why = null;
    for (QuantizeWeights.Storage form :
        EnumSet.range(options.get(QuantizeWeights.STORAGE), QuantizeWeights.Storage.NONE)) {
      RewriteResult rewrite = rewriter.apply(options.with(QuantizeWeights.STORAGE, form.label()));
      if (rewrite.stats().stream()
          .noneMatch(pass -> pass.pass().equals(QUANTIZE) && pass.changes() > 0)) {
        return noted(model, uncompressed.apply(rewrite), why);
      }
      RewriteResult judged = judge.gauge(rewrite, model);
      Verdict verdict = judged.verdict();
      Double error = verdict.maxError();
      boolean ran =
          verdict.outcome() == Verdict.Outcome.EQUAL || verdict.outcome() == Verdict.Outcome.MENDED;
      if (ran && error != null && error <= budget) {
        note(model, "storage", form.label());
        return judged;
      }
      rewrite.discard();
      if (!ran && verdict.outcome() != Verdict.Outcome.DIFFERENT) {
        why = "their error could not be measured: " + verdict.reason();
        break;
      }
      why = "every form moves some answer by more than compress.max-error";
    }
    return noted(
        model,
        uncompressed.apply(
            rewriter.apply(
                options.with(QuantizeWeights.STORAGE, QuantizeWeights.Storage.NONE.label()))),
        why);
  }

  private static RewriteResult noted(
      Verification.Case model, RewriteResult uncompressed, @Nullable String why) {
    note(model, "storage", QuantizeWeights.Storage.NONE.label());
    if (why != null) {
      note(model, PassStats.Note.WARNING, "the weights were not compressed, since " + why);
    }
    return uncompressed;
  }

  private static void note(Verification.Case model, String key, String value) {
    model
        .rows()
        .add(
            PassNoteRow.PASS_NOTES,
            new PassNoteRow(model.rows().graph(), QUANTIZE, "", "", key, value));
  }
}
