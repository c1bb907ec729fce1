package dev.graphmill.cli;

import dev.graphmill.schemas.RewriteTables;
import dev.graphmill.schemas.ScanTables;
import dev.graphmill.schemas.Table;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The before-and-after tables of {@code rewrite}. */
record RewriteReport(SingleFile model, PrintWriter out) {
  void print() {
    Map<String, Long> before = model.opCounts(ScanTables.OP_COUNTS);
    Map<String, Long> after = model.opCounts(RewriteTables.OP_COUNTS_AFTER);
    Set<String> ops = new TreeSet<>(before.keySet());
    ops.addAll(after.keySet());
    List<List<@Nullable Object>> rows = new ArrayList<>();
    for (String op : ops) {
      if (!Objects.equals(before.get(op), after.get(op))) {
        rows.add(change(op, before.getOrDefault(op, 0L), after.getOrDefault(op, 0L)));
      }
    }
    rows.add(change("All nodes", total("nodes_before"), total("nodes_after")));
    rows.add(change("Bytes", total("bytes_before"), total("bytes_after")));
    RowFormat.TABLE.print(List.of("op", "before", "after", "change"), rows.iterator(), out);
    printRows(
        RewriteTables.PASS_STATS,
        List.of("pass", "changes", "declined_reasons"),
        row -> SingleFile.number(row, "changes") + SingleFile.number(row, "declined") > 0);
    printRows(
        RewriteTables.PASS_NOTES, List.of("pass", "function", "node", "key", "value"), row -> true);
  }

  private static List<@Nullable Object> change(String what, long before, long after) {
    return Arrays.asList(what, before, after, before == 0 ? "new" : Text.change(before, after));
  }

  private long total(String column) {
    return model.records(RewriteTables.REWRITES).stream()
        .mapToLong(row -> SingleFile.number(row, column))
        .sum();
  }

  private void printRows(
      Table table, List<String> columns, Predicate<Map<String, @Nullable Object>> shown) {
    List<List<@Nullable Object>> rows =
        model.records(table).stream()
            .filter(shown)
            .map(row -> columns.stream().<@Nullable Object>map(row::get).toList())
            .toList();
    if (!rows.isEmpty()) {
      out.println();
      RowFormat.TABLE.print(columns, rows.iterator(), out);
    }
  }
}
