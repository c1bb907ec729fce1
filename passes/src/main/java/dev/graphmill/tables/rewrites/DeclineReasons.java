package dev.graphmill.tables.rewrites;

import dev.graphmill.ops.FactTable;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A sentence for each value of {@code declined.reason}. */
public final class DeclineReasons {
  private static final SortedMap<String, String> OF_SINGLE_PASSES = read();

  private DeclineReasons() {}

  private static SortedMap<String, String> read() {
    SortedMap<String, String> meanings = new TreeMap<>();
    FactTable.rows(DeclineReasons.class, "decline-reasons.tsv")
        .forEach(row -> meanings.put(row[0], row[1]));
    return Collections.unmodifiableSortedMap(meanings);
  }

  /** The reasons that are not a {@link Refusal}, with their meanings. */
  public static SortedMap<String, String> ofSinglePasses() {
    return OF_SINGLE_PASSES;
  }

  /** Null for a reason that is not listed, such as a plugin's. */
  public static @Nullable String meaningOf(String reason) {
    for (Refusal refusal : Refusal.values()) {
      if (refusal.label().equals(reason)) {
        return refusal.meaning();
      }
    }
    return OF_SINGLE_PASSES.get(reason);
  }
}
