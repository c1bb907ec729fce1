package dev.graphmill.schemas;

import java.util.ArrayList;
import java.util.List;

/** A table of the warehouse. Each is declared once, so tables compare by identity. */
public final class Table {
  static final Column PATH = Column.text("path", "The file's full path or URI, unescaped.");
  static final Column GRAPH_INDEX =
      Column.integer("graph_index", "The graph's position in its file, from 0.");
  static final Column FUNCTION =
      Column.text("function", "The function that holds the node; empty for the top level.");

  private final String name;
  private final String doc;
  private final List<Column> columns;

  Table(String name, String doc, List<Column> columns) {
    this.name = name;
    this.doc = doc;
    this.columns = List.copyOf(columns);
  }

  /** A table whose rows start with {@code path} and {@code graph_index}. */
  static Table perGraph(String name, String doc, Column... rest) {
    List<Column> columns = new ArrayList<>(List.of(PATH, GRAPH_INDEX));
    columns.addAll(List.of(rest));
    return new Table(name, doc, columns);
  }

  public String name() {
    return name;
  }

  public String doc() {
    return doc;
  }

  public List<Column> columns() {
    return columns;
  }

  public List<String> columnNames() {
    return columns.stream().map(Column::name).toList();
  }

  /** The position of a column in this table's rows. */
  public int indexOf(String column) {
    for (int index = 0; index < columns.size(); index++) {
      if (columns.get(index).name().equals(column)) {
        return index;
      }
    }
    throw new IllegalArgumentException(name + " has no column " + column);
  }

  @Override
  public String toString() {
    return name;
  }
}
