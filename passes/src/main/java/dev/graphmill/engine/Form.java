package dev.graphmill.engine;

import dev.graphmill.options.Option;
import dev.graphmill.options.Options;
import dev.graphmill.passes.freeze.FreezeVariables;
import dev.graphmill.passes.freeze.PlaceWeights;
import dev.graphmill.passes.serve.PadProducts;
import dev.graphmill.passes.serve.SwapProducts;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassStats;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A way to rewrite a model that may suit some servers better than the usual one, as the options
 * that give it.
 */
record Form(String name, Map<Option<?>, String> settings) {
  static final String USUAL = "usual";
  static final String ORIGINAL = "original";

  /** Constants take eleven times their size in memory, so more of them never win. */
  private static final long MOST_CONSTANT_BYTES = 16 << 20;

  /** With fewer weights, a checkpoint cannot save enough to be measured. */
  private static final long LEAST_CHECKPOINT_BYTES = 256 << 10;

  private static final String NEVER = String.valueOf(Integer.MAX_VALUE);

  /**
   * The forms that would differ from the usual rewrite, and that change no option which the user
   * has set.
   */
  static List<Form> worthTrying(List<PassStats> usual, Options given) {
    List<Form> forms = new ArrayList<>();
    if (statsOf(usual, SwapProducts.class)
        .anyMatch(swaps -> swaps.declined().containsKey(SwapProducts.MAY_BE_SLOWER))) {
      forms.add(new Form("all-swaps", Map.of(SwapProducts.UNTIED, "true")));
    }
    if (Stream.concat(statsOf(usual, SwapProducts.class), statsOf(usual, PadProducts.class))
        .anyMatch(layout -> layout.changes() > 0)) {
      forms.add(
          new Form(
              "plain-layouts",
              Map.of(SwapProducts.LEAST_ROWS, NEVER, PadProducts.LEAST_DEPTH, NEVER)));
    }
    long frozen = placed(usual, PlaceWeights.FROZEN_BYTES);
    if (placed(usual, PlaceWeights.CHECKPOINT_BYTES) == 0) {
      if (frozen >= LEAST_CHECKPOINT_BYTES) {
        forms.add(new Form("checkpoint", Map.of(FreezeVariables.MAX_BYTES, "0")));
      }
    } else if (frozen <= MOST_CONSTANT_BYTES) {
      forms.add(new Form("constants", Map.of(FreezeVariables.MAX_BYTES, NEVER)));
    }
    forms.removeIf(
        form ->
            form.settings.keySet().stream()
                .anyMatch(option -> given.given().containsKey(option.key())));
    return forms;
  }

  Options applyTo(Options options) {
    Options changed = options;
    for (Map.Entry<Option<?>, String> setting : settings.entrySet()) {
      changed = changed.with(setting.getKey(), setting.getValue());
    }
    return changed;
  }

  private static Stream<PassStats> statsOf(List<PassStats> all, Class<? extends Pass> pass) {
    return all.stream().filter(one -> one.pass().equals(Passes.of(pass).info().name()));
  }

  private static long placed(List<PassStats> all, String key) {
    return statsOf(all, PlaceWeights.class)
        .flatMap(one -> one.notes().stream())
        .filter(note -> note.key().equals(key))
        .mapToLong(note -> Long.parseLong(note.value()))
        .sum();
  }
}
