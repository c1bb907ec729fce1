package dev.graphmill.engine;

import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What to do with each file. It is plain data, so that it can travel to Spark's executors.
 *
 * @param tables the names of the tables to fill; {@code errors} is filled in any case
 * @param passes pass and preset names joined by commas; null to rewrite nothing
 * @param options the values of {@code --set}
 * @param keep regular expressions for more names to protect
 * @param verify whether to run each rewritten graph in TensorFlow
 */
public record Plan(
    List<String> tables,
    @Nullable String passes,
    Map<String, String> options,
    List<String> keep,
    boolean verify)
    implements Serializable {

  public Plan {
    tables = List.copyOf(tables);
    options = Collections.unmodifiableMap(new TreeMap<>(options));
    keep = List.copyOf(keep);
  }

  /** Fills these tables and rewrites nothing. */
  public static Plan analysing(String... tables) {
    return new Plan(List.of(tables), null, Map.of(), List.of(), false);
  }

  /** Rewrites with these passes, and fills {@code rewrites} and {@code pass_stats}. */
  public static Plan rewriting(String passes) {
    return new Plan(List.of("rewrites", "pass_stats"), passes, Map.of(), List.of(), false);
  }
}
