package dev.graphmill.schemas;

import java.util.List;
import java.util.stream.Stream;

/** The registry of tables, in the order that the reference page shows them. */
public final class Tables {
  /** Written by every run. */
  public static final List<Table> ALWAYS =
      List.of(
          ScanTables.GRAPHS,
          ScanTables.OP_COUNTS,
          ScanTables.SIGNATURES,
          ScanTables.ERRORS,
          RunTables.FILES);

  /** Written by runs that rewrite. */
  public static final List<Table> REWRITING =
      List.of(
          RewriteTables.REWRITES,
          RewriteTables.OP_COUNTS_AFTER,
          RewriteTables.PASS_STATS,
          RewriteTables.PASS_NOTES,
          RewriteTables.OPTIMIZED);

  /** Written when {@code --with} names them. */
  public static final List<Table> OPTIONAL =
      List.of(
          AuditTables.FINDINGS,
          AuditTables.STRUCTURES,
          AuditTables.WEIGHTS,
          AuditTables.OPS,
          ScanTables.NODES,
          ScanTables.EDGES,
          ClusterTables.FRAMES,
          ClusterTables.CLUSTER_OPS,
          ClusterTables.CLUSTER_BLOCKERS,
          ClusterTables.DEADNESS,
          ClusterTables.UNSAFE_PAIRS,
          ClusterTables.REF_RELATED,
          ProfileTables.COMPOSITES,
          ProfileTables.COSTS);

  private static final List<Table> ALL =
      Stream.of(ALWAYS, REWRITING, OPTIONAL).flatMap(List::stream).toList();

  private Tables() {}

  public static List<Table> all() {
    return ALL;
  }

  public static Table named(String name) {
    for (Table table : ALL) {
      if (table.name().equals(name)) {
        return table;
      }
    }
    throw new UsageException("There is no table '" + name + "'. The tables are " + ALL + ".");
  }
}
