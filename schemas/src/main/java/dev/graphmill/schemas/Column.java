package dev.graphmill.schemas;

/** One column of a table, with the sentence that documents it. */
public record Column(String name, ColumnType type, boolean nullable, String doc) {
  static Column text(String name, String doc) {
    return new Column(name, ColumnType.STRING, false, doc);
  }

  static Column integer(String name, String doc) {
    return new Column(name, ColumnType.INT, false, doc);
  }

  static Column big(String name, String doc) {
    return new Column(name, ColumnType.LONG, false, doc);
  }

  static Column flag(String name, String doc) {
    return new Column(name, ColumnType.BOOLEAN, false, doc);
  }

  Column orNull() {
    return new Column(name, type, true, doc);
  }
}
