package dev.graphmill.report;

import dev.graphmill.page.Page;
import dev.graphmill.page.Pool;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Lists of rows with the same columns, in little space: a list is its cells in a row, a text is an
 * index into {@code texts}, and equal lists are one. {@code data.js} unpacks them.
 */
final class PackedRows {
  /** Longer than any path. */
  private static final int MOST_CHARACTERS = 5000;

  private static final int BYTES_OF_A_CELL = 5;

  /** What the page gets. */
  record Data(
      List<String> columns, List<Boolean> isText, List<String> texts, List<Listing> listings) {}

  /**
   * One list.
   *
   * @param total how many rows there are, those that the page leaves out included
   */
  record Listing(long total, List<@Nullable Object> cells) {}

  private final StructType schema;
  private final Pool<String> texts = new Pool<>();
  private final Pool<Listing> listings = new Pool<>();
  private long bytes;

  PackedRows(StructType schema) {
    this.schema = schema;
  }

  /** Returns the list's index. */
  int add(long total, List<Row> rows) {
    List<@Nullable Object> cells = new ArrayList<>();
    for (Row row : rows) {
      for (int column = 0; column < row.length(); column++) {
        Object value = row.get(column);
        cells.add(value instanceof String text ? Integer.valueOf(indexOf(text)) : value);
      }
    }
    int known = listings.size();
    int index = listings.indexOf(new Listing(total, cells));
    bytes += index < known ? 0 : (long) BYTES_OF_A_CELL * cells.size();
    return index;
  }

  /** About how much of the page the rows take so far. */
  long bytes() {
    return bytes;
  }

  Data data() {
    return new Data(
        List.of(schema.fieldNames()),
        Stream.of(schema.fields())
            .map(field -> field.dataType().equals(DataTypes.StringType))
            .toList(),
        texts.values(),
        listings.values());
  }

  private int indexOf(String whole) {
    String text = Page.shortened(whole, MOST_CHARACTERS);
    int known = texts.size();
    int index = texts.indexOf(text);
    bytes += index < known ? 0 : text.length();
    return index;
  }
}
