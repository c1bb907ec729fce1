package dev.graphmill.schemas;

/** Where rows go: a Parquet writer, Spark or a {@link RowBuffer}. */
public interface RowSink {
  <R extends Record> void add(Table<R> table, R row);

  /** Whether the row would be kept out of its table, as a finding that is waived is. */
  default boolean drops(Record row) {
    return false;
  }
}
