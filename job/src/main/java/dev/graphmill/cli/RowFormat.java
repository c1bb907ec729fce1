package dev.graphmill.cli;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The ways to print rows. Values are null, text, numbers, flags, times, bytes, lists and maps. */
enum RowFormat {
  /** Aligned columns. Every row is held until the widths are known. */
  TABLE {
    @Override
    void print(List<String> header, Iterator<List<@Nullable Object>> rows, PrintWriter out) {
      List<List<String>> lines = new ArrayList<>(List.of(header));
      boolean[] numeric = new boolean[header.size()];
      while (rows.hasNext()) {
        List<String> line = new ArrayList<>();
        for (Object value : rows.next()) {
          numeric[line.size()] |= value instanceof Number;
          line.add(Text.printable(text(value)));
        }
        lines.add(line);
      }
      int[] widths = new int[header.size()];
      lines.forEach(
          line -> Arrays.setAll(widths, at -> Math.max(widths[at], line.get(at).length())));
      lines.add(1, IntStream.of(widths).mapToObj("-"::repeat).toList());
      for (List<String> line : lines) {
        StringJoiner joined = new StringJoiner("  ");
        for (int at = 0; at < widths.length; at++) {
          String padding = " ".repeat(widths[at] - line.get(at).length());
          joined.add(numeric[at] ? padding + line.get(at) : line.get(at) + padding);
        }
        out.println(joined.toString().stripTrailing());
      }
    }
  },

  CSV {
    @Override
    void print(List<String> header, Iterator<List<@Nullable Object>> rows, PrintWriter out) {
      out.println(header.stream().map(RowFormat::csvCell).collect(Collectors.joining(",")));
      while (rows.hasNext()) {
        StringJoiner line = new StringJoiner(",");
        for (Object value : rows.next()) {
          line.add(csvCell(value));
        }
        out.println(line);
      }
    }
  },

  /** An array with one object to a line. */
  JSON {
    @Override
    void print(List<String> header, Iterator<List<@Nullable Object>> rows, PrintWriter out) {
      out.print("[");
      for (String separator = "\n"; rows.hasNext(); separator = ",\n") {
        List<@Nullable Object> row = rows.next();
        JsonObject object = new JsonObject();
        for (int at = 0; at < row.size(); at++) {
          object.add(
              object.has(header.get(at)) ? header.get(at) + "_" + at : header.get(at),
              json(row.get(at)));
        }
        out.print(separator + object);
      }
      out.println("\n]");
    }
  };

  abstract void print(List<String> header, Iterator<List<@Nullable Object>> rows, PrintWriter out);

  private static String text(@Nullable Object value) {
    if (value instanceof byte[] bytes) {
      return Base64.getEncoder().encodeToString(bytes);
    }
    if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    }
    return value instanceof Map || value instanceof List
        ? json(value).toString()
        : Objects.toString(value, "");
  }

  /** Text that a spreadsheet would take for a formula gets a leading apostrophe. */
  private static String csvCell(@Nullable Object value) {
    String text = text(value);
    String visible = text.stripLeading();
    if (!(value instanceof Number)
        && (text.startsWith("\t")
            || text.startsWith("\r")
            || (!visible.isEmpty() && "=+-@".indexOf(visible.charAt(0)) >= 0))) {
      text = "'" + text;
    }
    boolean plain = text.chars().noneMatch(next -> ",;\t\"\r\n".indexOf(next) >= 0);
    return plain ? text : '"' + text.replace("\"", "\"\"") + '"';
  }

  private static JsonElement json(@Nullable Object value) {
    if (value instanceof Map<?, ?> map) {
      JsonObject object = new JsonObject();
      map.forEach((key, member) -> object.add(text(key), json(member)));
      return object;
    }
    if (value instanceof List<?> list) {
      JsonArray array = new JsonArray();
      list.forEach(element -> array.add(json(element)));
      return array;
    }
    if (value instanceof Number number && Double.isFinite(number.doubleValue())) {
      return new JsonPrimitive(number);
    }
    if (value instanceof Boolean flag) {
      return new JsonPrimitive(flag);
    }
    return value == null ? JsonNull.INSTANCE : new JsonPrimitive(text(value));
  }
}
