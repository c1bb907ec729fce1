package dev.graphmill.query;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;
import scala.collection.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Turns Spark's rows into plain Java lists and maps. */
public final class PlainRows {
  private PlainRows() {}

  public static Iterator<List<@Nullable Object>> plain(Iterator<Row> rows) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return rows.hasNext();
      }

      @Override
      public List<@Nullable Object> next() {
        return plainList(rows.next().toSeq());
      }
    };
  }

  /** A row by column name. */
  public static Map<String, @Nullable Object> byName(Row row) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    String[] names = row.schema().fieldNames();
    for (int index = 0; index < names.length; index++) {
      fields.put(names[index], plainValue(row.get(index)));
    }
    return fields;
  }

  private static List<@Nullable Object> plainList(Seq<?> values) {
    List<@Nullable Object> list = new ArrayList<>();
    CollectionConverters.asJava(values).forEach(value -> list.add(plainValue(value)));
    return list;
  }

  private static @Nullable Object plainValue(@Nullable Object value) {
    if (value instanceof scala.collection.Map<?, ?> map) {
      Map<String, @Nullable Object> sorted = new TreeMap<>();
      CollectionConverters.asJava(map)
          .forEach((key, member) -> sorted.put(String.valueOf(key), plainValue(member)));
      return sorted;
    }
    if (value instanceof Seq<?> values) {
      return plainList(values);
    }
    return value instanceof Row row ? byName(row) : value;
  }
}
