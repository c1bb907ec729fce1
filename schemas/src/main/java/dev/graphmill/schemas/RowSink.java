package dev.graphmill.schemas;

import org.jspecify.annotations.Nullable;

/** Where rows go: a Parquet writer, a terminal or a list. */
@FunctionalInterface
public interface RowSink {
  /** Takes one value per column, of the class that its {@link ColumnType} names. */
  void add(Table table, @Nullable Object[] row);
}
